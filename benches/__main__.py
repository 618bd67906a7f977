"""Runs each part of the benchmarks, or the parts that are named."""

import argparse
import importlib
from pathlib import Path

from .harness import Setup, parma_class_path

# Each is a module with a `run(setup)` function.
PARTS = ["edit", "search", "context", "entropy", "crf", "entropy_weight", "corners"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench", usage="make bench DATA=FOLDER [PARMA=CLASS_PATH] [ONLY=PART]")
    parser.add_argument("--data", default="")
    parser.add_argument("--parma", default="")
    parser.add_argument("--rows", default="", help="of corners: groups, inputs or GROUP/INPUT, with commas between")
    parser.add_argument("parts", nargs="*")
    arguments = parser.parse_args()
    if arguments.parts != ["corners"] and not (Path(arguments.data) / "match").is_dir():
        parser.error("DATA must name a folder of data, laid out as docs/performance.md says")
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}; the parts are {', '.join(PARTS)}")
    if not arguments.parma:
        print("PARMA is not set, so there are no ratios against Parma's class.")
    rows = tuple(filter(None, arguments.rows.split(",")))
    setup = Setup(Path(arguments.data).resolve(), parma_class_path(arguments.parma), rows)
    for part in arguments.parts or PARTS:
        importlib.import_module(f"{__package__}.{part}").run(setup)


main()
