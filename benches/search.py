"""The index against Parma's scan and rapidfuzz; confidence; alignment and generation."""

import importlib
import importlib.util
import time
from pathlib import Path

from .harness import Setup, Times, heading, jmh, native, report, speedup

LISTS = {"english-82k.tsv": "toefl", "names-165k.txt": "person"}
TASKS = ["spell", "toefl", "person", "org", "ar", "zh", "abtbuy", "dblp"]


def first_column(path: Path) -> list[str]:
    return [line.split("\t")[0] for line in path.read_text(encoding="utf-8").splitlines()]


def rapidfuzz(candidates: Path, queries: Path) -> float | None:
    """Nanoseconds for a top 10 by Levenshtein distance, over every fifth query."""
    if importlib.util.find_spec("rapidfuzz") is None:
        print("  rapidfuzz is not installed, so there is no ratio against it.")
        return None
    extract = importlib.import_module("rapidfuzz.process").extract
    distance = importlib.import_module("rapidfuzz.distance.Levenshtein").distance
    listed, asked = first_column(candidates), first_column(queries)[::5]
    start = time.perf_counter_ns()
    for query in asked:
        extract(query, listed, scorer=distance, limit=10)
    return (time.perf_counter_ns() - start) / len(asked)


def files(setup: Setup, task: str, words: str = "") -> dict[str, Path]:
    train = setup.pairs(task)
    candidates = setup.data / "words" / words if words else train.with_name("candidates.txt")
    return {"train": train, "candidates": candidates, "queries": train.with_name("queries.tsv")}


def against_scan(name: str, ours: float, scan: float) -> None:
    report(name, ours / scan, "x", f"{ours:,.0f} ns against {scan:,.0f} ns", most=1.2)


def large_list(setup: Setup, task: str, words: str) -> None:
    heading(f"Search of {words} with the {task} model, one thread, per query")
    paths = files(setup, task, words)
    train, candidates, queries = paths.values()
    ours = native("search", "words", train, candidates, queries)
    scan = jmh("ParmaScanBenchmark", setup.parma, 1, **paths)["scan"] if setup.parma else None
    speedup("top 10 against Parma's scan", scan, ours["top_10"], 150)
    speedup("top 1 against Parma's scan", scan, ours["top_1"], 750)
    java = jmh("SearchBenchmark", "", len(first_column(queries)), **paths)
    speedup("top 1 from Java", scan, java["best"], 750)
    for limit in [10, 1] if "weighted_top_1" in ours else []:
        speedup(f"top {limit} with weights", scan, ours[f"weighted_top_{limit}"])
    speedup("top 10 against rapidfuzz", rapidfuzz(candidates, queries), ours["top_10"], 3)
    speedup("top 10, two threads against one", ours["top_10"], ours["top_10_two_threads"])
    against_scan("random letters, time over a batch scan's", ours["random"], ours["scan_random"])
    against_scan("unseen script, time over a batch scan's", ours["unseen"], ours["scan_unseen"])
    against_scan("every hit, time over a sorted batch scan's", ours["all"], ours["sorted_scan"])


def run(setup: Setup) -> None:
    def measure(what: str, task: str, words: str = "") -> Times:
        return native("search", what, *files(setup, task, words).values())

    for words, task in LISTS.items():
        large_list(setup, task, words)

    heading("Search of long records, where bounds rule out little: time of a top 10 over a batch scan's")
    for task in ["org", "abtbuy", "dblp"]:
        found = measure("records", task)
        against_scan(task, found["top_10"], found["scan"])

    heading("Index of a million two-word names")
    found = measure("build", "person", "names-165k.txt")
    report("time to build", found["seconds"], "s", most=3)
    report("peak memory", found["megabytes"], "MB", most=200)

    heading("Telling queries with an answer in the list from those without: area under ROC, against the raw score's")
    for task in TASKS:
        found = measure("confidence", task)
        accepted = f"0.7 accepts {found['accepted_present']:.0%} with and {found['accepted_absent']:.0%} without"
        report(task, 100 * found["confidence"], "%", accepted, least=round(100 * found["score"], 1))

    for task in ["person", "ar"]:
        heading(f"Alignment and generation on {task}, one thread")
        found = measure("explain", task)
        for name, key in [("an alignment", "align"), ("a sample", "sample"), ("the 10 best outputs", "best_10")]:
            report(name, found[key] / 1000, "us")
        report("lists of 10 that a beam of 5,000 confirms", 100 * found["same_as_wide_beam"], "%")
