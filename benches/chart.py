"""Draws docs/speed.svg from the README's table of headline ratios. Run it as `python3 -m benches.chart`."""

import math
import re
from html import escape

from .harness import ROOT

LABELS, SCALE, ROW = 400, 120, 30
TICKS = [1, 10, 100]


def place(ratio: float) -> float:
    return LABELS + SCALE * math.log10(ratio)


def bar(row: int, job: str, against: str, ratios: str) -> str:
    """Solid up to the least ratio, and pale from there to the largest."""
    numbers, top = [float(word) for word in ratios.split(" to ")], 12 + row * ROW
    shapes = (
        f'<rect x="{LABELS}" y="{top}" width="{place(ratio) - LABELS:.0f}" height="18" fill="{colour}"/>'
        for ratio, colour in [(numbers[-1], "#a9c8ee"), (numbers[0], "#2468b4")]
    )
    return (
        f'<text x="{LABELS - 8}" y="{top + 14}" text-anchor="end">{escape(job)} ({escape(against)})</text>'
        f'{"".join(shapes)}<text x="{place(numbers[-1]) + 6:.0f}" y="{top + 14}">{ratios}</text>'
    )


def main() -> None:
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (.+) \| (.+) \| (\d[\d. to]*) \|$", readme, re.MULTILINE)
    bottom = 12 + len(rows) * ROW
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 {bottom + 26}" style="font: 13px sans-serif">',
        "<title>Times faster, on a logarithmic scale</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        *(
            f'<path d="M{place(tick):.0f} 4V{bottom}" stroke="#ccc"/>'
            f'<text x="{place(tick):.0f}" y="{bottom + 16}" text-anchor="middle">{tick}&#215;</text>'
            for tick in TICKS
        ),
        *(bar(row, *cells) for row, cells in enumerate(rows)),
        "</svg>\n",
    ]
    (ROOT / "docs/speed.svg").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
