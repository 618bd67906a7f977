"""The edit model, through each interface, against Parma's class."""

from pathlib import Path

from .harness import JARS, Setup, Times, heading, jmh, native, panama, report, speedup

TASKS = ["spell", "person", "org"]
CALLS = ["single", "batch", "em_step"]
TARGETS = {"C": [6, 20, 15], "drop-in": [5, 12, 10]}


def java(benchmark: str, first: object, pairs: Path) -> Times:
    found = jmh(benchmark, first, items=len(pairs.read_bytes().splitlines()), file=pairs)
    return {**found, "em_step": found["emStep"]}


def run(setup: Setup) -> None:
    for task in TASKS:
        heading(f"Edit model on {task}, one thread, per pair")
        pairs = setup.pairs(task)
        original = java("ParmaBenchmark", setup.parma, pairs) if setup.parma else {}
        ours = {
            "C": native("edit", "pairs", pairs),
            "Java": java("EditModelBenchmark", "", pairs),
            "Panama": panama("PanamaBench", pairs),
            "drop-in": java("ParmaBenchmark", JARS / "seqlattice-parma.jar", pairs),
        }
        for interface, found in ours.items():
            for call, least in zip(CALLS if found else [], TARGETS.get(interface, [0, 0, 0]), strict=False):
                speedup(f"{interface}, {call}", original.get(call), found[call], least)
        for call, source in [("batch", "String[]"), ("packedBatch", "Sequences")]:
            share = 100 * ours["C"]["batch"] / ours["Java"][call]
            report(f"Java's batch from {source}, share of C's", share, "%", least=80)

    heading("Edit model: two threads against one, on spell twenty times over")
    found = native("edit", "threads", setup.pairs("spell"))
    for call in ["batch", "em_step"]:
        speedup(call, found[f"{call}_1"], found[f"{call}_2"], 1.8)

    heading("Edit model: cost of a cell in long pairs, against one in spell's own")
    short = native("edit", "cells", setup.pairs("spell"), 0)
    for length in [150, 500, 2000]:
        long = native("edit", "cells", setup.pairs("spell"), length)
        for call in CALLS:
            report(f"{length} characters, {call}", long[call] / short[call], "x", f"{long[call]:.2f} ns", most=3)

    heading("Edit model: 100,000 unrelated pairs over 20,000 symbols")
    found = native("edit", "alphabet", 20_000, 100_000)
    report("peak memory", found["peak_megabytes"], "MB", f"{found['em_step']:,.0f} ns per pair and step", most=300)
