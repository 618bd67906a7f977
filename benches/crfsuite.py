"""Times python-crfsuite as benches/c/crf.c times seqlattice. Takes TRAIN TEST VARIANCE ITERATIONS."""

import importlib
import sys
import tempfile
import time
import timeit
from pathlib import Path

# It has no type stubs, and is installed only where this runs.
pycrfsuite = importlib.import_module("pycrfsuite")


def read(path: str) -> tuple[list[object], list[list[str]]]:
    """Item sequences and labels. Each item gets one more feature, since seqlattice's labels have a bias."""
    blocks = Path(path).read_text(encoding="utf-8").strip("\n").split("\n\n")
    sequences = [[line.split(" ") for line in block.split("\n")] for block in blocks]
    items = [pycrfsuite.ItemSequence([["bias", *token[:-1]] for token in sequence]) for sequence in sequences]
    return items, [[token[-1] for token in sequence] for sequence in sequences]


def main(train: str, test: str, variance: str, iterations: str) -> None:
    trainer = pycrfsuite.Trainer(verbose=False)
    trainer.set_params(
        {"c2": 0.5 / float(variance), "max_iterations": int(iterations), "feature.possible_transitions": True}
    )
    items, labels = read(train)
    for sequence in zip(items, labels, strict=True):
        trainer.append(*sequence)
    tagger = pycrfsuite.Tagger()
    with tempfile.NamedTemporaryFile() as model:
        trainer.train(model.name)
        tagger.open(model.name)
    steps = [step["time"] for step in trainer.logparser.iterations]
    print(f"iteration\t{1e9 * sum(steps) / len(steps) / sum(map(len, labels))}")

    items, labels = read(test)
    gold = [label for sequence in labels for label in sequence]
    runs = timeit.repeat(lambda: [tagger.tag(sequence) for sequence in items], number=1, timer=time.perf_counter)
    print(f"tag\t{1e9 * min(runs) / len(gold)}")
    found = [label for sequence in items for label in tagger.tag(sequence)]
    print(f"accuracy\t{100 * sum(a == b for a, b in zip(found, gold, strict=True)) / len(gold)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
