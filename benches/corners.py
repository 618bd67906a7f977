"""Every interface against the originals, on generated inputs of awkward sizes and shapes."""

import random
from dataclasses import dataclass
from pathlib import Path

from .harness import JARS, MALLET_DROP_IN, ROOT, Setup, Times, java_class_path, native, panama, times

WORK = ROOT / "target/benches/corner-data"


@dataclass(frozen=True)
class Pairs:
    count: int
    # Inputs take these lengths in turn.
    lengths: tuple[int, ...]
    symbols: int = 26
    # Outputs are misspelt inputs, cut to this length.
    longest_output: int | None = None

    def write(self, name: str) -> Path:
        draw = random.Random(1)
        first = ord("a") if self.symbols <= 26 else ord("一")
        letters = [chr(first + k) for k in range(self.symbols)]
        lines = []
        for k in range(self.count):
            word = draw.choices(letters, k=self.lengths[k % len(self.lengths)])
            slips = (["", draw.choice(letters), letter * 2, *[letter] * 17] for letter in word)
            variant = "".join(draw.choice(slip) for slip in slips)
            lines.append(f"{''.join(word)}\t{variant[: self.longest_output]}\n")
        (WORK / name).write_text("".join(lines), encoding="utf-8")
        return WORK / name


@dataclass(frozen=True)
class Chains:
    labels: int
    length: int
    count: int
    order: int = 1

    def write(self, _: str) -> Path:
        """ChainCorner.java reads the name, and makes the files."""
        return WORK / f"{self.labels}-{self.order}-{self.length}-{self.count}"


PAIRS: dict[str, Pairs | Chains] = {
    "tiny": Pairs(1, (3,)),
    "usual": Pairs(2000, (6, 8, 10, 12)),
    "tenfold-count": Pairs(20_000, (6, 8, 10, 12)),
    "tenfold-length": Pairs(100, (60, 80, 100, 120)),
    "1000-symbols": Pairs(2000, (3, 4, 5), symbols=1000),
    "uneven": Pairs(400, (1, 2, 30, 3, 9, 2, 5, 150, *(4, 7, 1) * 30, 500)),
    "length-1": Pairs(2000, (1,)),
    "length-100000": Pairs(1, (100_000,), longest_output=3),
}
CHAINS: dict[str, Pairs | Chains] = {
    "tiny": Chains(3, 3, 1),
    "usual": Chains(17, 22, 30),
    "tenfold-length": Chains(17, 220, 30),
    "3-labels": Chains(3, 22, 300),
    "200-labels": Chains(200, 22, 2),
    "order-2": Chains(17, 22, 2, order=2),
    "length-1": Chains(17, 1, 300),
    "length-100000": Chains(3, 100_000, 1),
}
EDIT_JOBS = ["single", "batch", "em_step", "save", "load"]
# Each group's inputs and jobs.
GROUPS = {
    "backoff": (PAIRS, EDIT_JOBS),
    "context": (PAIRS, EDIT_JOBS),
    "lattice": (CHAINS, ["entropy", "gradient"]),
    "crf": (CHAINS, ["likelihood", "entropy", "tag", "save", "load"]),
}


def java(through: str, first: object, group: str, inputs: list[Path]) -> Times:
    return times("java", "-cp", java_class_path(first), "org.seqlattice.benchmarks.Corners", through, group, *inputs)


def through_each_interface(group: str, inputs: list[Path]) -> list[Times]:
    # This comes first, as it writes what C and Panama read.
    ours = java("java", JARS / "seqlattice-mallet.jar", group, inputs)
    drop_in = JARS / "seqlattice-parma.jar" if group == "backoff" else MALLET_DROP_IN
    # The JVMs take the best of two rounds, so C does too.
    first = native("corners", group, *inputs)
    through_panama = panama("PanamaCorners", group, *inputs)
    return [
        {job: min(time, first[job]) for job, time in native("corners", group, *inputs).items()},
        through_panama,
        ours,
        {} if group == "context" else java("drop-in", drop_in, group, inputs),
    ]


def ratio(original: float, ours: float | None) -> str:
    if ours is None:
        return "-"
    value = original / ours
    return f"**{value:.2g}**" if value < 1 else f"{value:.1f}" if value < 10 else f"{value:.0f}"


def print_row(*cells: str) -> None:
    print("|", " | ".join([*cells, *[""] * len(EDIT_JOBS)][: 1 + len(EDIT_JOBS)]), "|", flush=True)


def run(setup: Setup) -> None:
    known = {word for group, (inputs, _) in GROUPS.items() for row in inputs for word in (group, row, f"{group}/{row}")}
    if unknown := set(setup.rows) - known:
        raise SystemExit(f"there is no row {unknown.pop()}; choose from {', '.join(sorted(known))}")
    WORK.mkdir(parents=True, exist_ok=True)
    print("\nTimes faster than the original, on one thread: C / Panama / Java / drop-in. Bold is slower.\n")
    print_row("Input")
    print_row(*["---"] * (1 + len(EDIT_JOBS)))
    parma: Times = {}
    for group, (inputs, jobs) in GROUPS.items():
        rows = [row for row in inputs if not setup.rows or {group, row, f"{group}/{row}"} & set(setup.rows)]
        if not rows or (inputs is PAIRS and not setup.parma):
            continue
        paths = [inputs[row].write(row) for row in rows]
        if inputs is PAIRS and any(f"{path} save" not in parma for path in paths):
            parma = java("original", setup.parma, group, paths)
        original = parma if inputs is PAIRS else java("original", "", group, paths)
        ours = through_each_interface(group, paths)
        print_row(f"**{group}**", *(f"**{job}**" for job in jobs))
        for row, path in zip(rows, paths, strict=True):
            keys = (f"{path} {job}" for job in jobs)
            print_row(row, *(" / ".join(ratio(original[key], found.get(key)) for found in ours) for key in keys))
