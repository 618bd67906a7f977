"""The context model: its accuracy against the backoff model's, and its speed against Parma's class."""

from .edit import TASKS as TIMED_TASKS
from .edit import java
from .harness import Setup, Times, heading, jmh, native, report, speedup
from .search import TASKS, files

# The other tasks must come within half a point of the backoff model.
TOP_1 = {"ar": 96, "zh": 72, "person": 81, "org": 60, "abtbuy": 80}
# What Phonetisaurus gets right in its first 1 and 5 outputs.
GENERATED = {1: 19.6, 5: 37.0}


def run(setup: Setup) -> None:
    def measure(what: str, task: str, words: str = "") -> Times:
        return native("context", what, *files(setup, task, words).values())

    heading("Context model: queries whose answer is ranked first")
    for task in TASKS:
        found = measure("accuracy", task)
        least = TOP_1.get(task, round(found["backoff"] - 0.5, 1))
        report(task, found["context"], "%", f"backoff {found['backoff']:.1f}", least=least)

    heading("Context model: the same, trained on the first 300 pairs")
    for task in TASKS:
        found = measure("few", task)
        report(task, found["context"], "%", least=found["backoff"])

    heading("Context model: Arabic queries spelled in Latin letters, without a list")
    found = measure("generate", "ar")
    for count, least in GENERATED.items():
        report(f"top {count}", found[f"context_{count}"], "%", f"backoff {found[f'backoff_{count}']:.1f}", least=least)

    for task in TIMED_TASKS:
        heading(f"Context model on {task}, one thread, per pair")
        original = java("ParmaBenchmark", setup.parma, setup.pairs(task)) if setup.parma else {}
        found = measure("calls", task)
        for call, least in [("single", 1), ("batch", 4), ("em_step", 2)]:
            speedup(f"C, {call}", original.get(call), found[call], least)
        report("saved model", found["megabytes"], "MB", most=20)

    heading("Context model: search of names-165k.txt, one thread, per query")
    paths = files(setup, "person", "names-165k.txt")
    scan = jmh("ParmaScanBenchmark", setup.parma, 1, **paths)["scan"] if setup.parma else None
    speedup("top 10 against Parma's scan", scan, measure("search", "person", "names-165k.txt")["top_10"], 30)
