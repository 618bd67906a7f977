"""CRFs against MALLET and CRFsuite."""

import itertools
import subprocess
import sys
import time
from pathlib import Path

from .harness import MALLET_DROP_IN, ROOT, Setup, heading, java_class_path, native, output, report, speedup, times

WORK = ROOT / "target/benches/crf-data"
# MALLET takes a minute to train on this many.
MALLET_SENTENCES = 300
VARIANCE, ITERATIONS = 10, 500


def shape(word: str) -> str:
    kinds = (
        "X" if letter.isupper() else "x" if letter.islower() else "9" if letter.isdigit() else letter for letter in word
    )
    return "".join(kind for kind, _ in itertools.groupby(kinds))


def features(words: list[str], at: int) -> list[str]:
    """Fifteen of the usual kind: nearby words and their pairs, shapes and affixes."""
    near = dict(zip(range(-2, 3), ["^", "^", *words, "$", "$"][at : at + 5], strict=True))
    word = near[0].lower()
    return [
        *(f"word{offset}={other.lower()}" for offset, other in near.items()),
        *(f"pair{offset}={near[offset]}+{near[offset + 1]}".lower() for offset in (-1, 0)),
        *(f"shape{offset}={shape(near[offset])}" for offset in (-1, 0, 1)),
        *(f"end{length}={word[-length:]}" for length in (1, 2, 3)),
        *(f"start{length}={word[:length]}" for length in (2, 3)),
    ]


def featurized(setup: Setup, name: str, limit: int | None = None) -> Path:
    """Turns `token<TAB>label` lines into SimpleTagger's format."""
    blocks = (setup.data / "tagging" / f"{name}.tsv").read_text(encoding="utf-8").strip("\n").split("\n\n")
    path = WORK / f"{name}.{limit or 'all'}.txt"
    with path.open("w", encoding="utf-8") as file:
        for block in blocks[:limit]:
            rows = [line.replace(" ", "_").split("\t") for line in block.split("\n")]
            words = [row[0] for row in rows]
            file.writelines(" ".join([*features(words, at), row[-1]]) + "\n" for at, row in enumerate(rows))
            file.write("\n")
    return path


def crfsuite_python() -> Path:
    python = WORK / "venv/bin/python"
    if not python.exists():
        output(sys.executable, "-m", "venv", WORK / "venv")
    output(python, "-m", "pip", "install", "--quiet", "python-crfsuite")
    return python


def against_crfsuite(setup: Setup) -> None:
    heading("First-order CRF from C on ewt-upos, against python-crfsuite, per token")
    arguments = (featurized(setup, "ewt-upos.dev"), featurized(setup, "ewt-upos.test"), VARIANCE, ITERATIONS)
    ours, theirs = native("crf", *arguments), times(crfsuite_python(), ROOT / "benches/crfsuite.py", *arguments)
    speedup("One L-BFGS iteration", theirs["iteration"], ours["iteration"], 4)
    detail = f"{theirs['accuracy']:.2f}% against {ours['accuracy']:.2f}%"
    report("Accuracy, points of difference", abs(theirs["accuracy"] - ours["accuracy"]), "", detail, most=0.1)
    speedup("Tagging a corpus", theirs["tag"], ours["tag"], 4)
    speedup("Tagging, from strings", theirs["tag"], ours["tag_strings"])
    report("Span entropies", ours["spans"], "ns")
    for job in ["likelihood", "entropy", "iteration"]:
        speedup(f"Two threads against one: {job}", ours[job], ours[f"{job}_two_threads"], 1.7)
    report("Time for ten times the corpus", 10 * ours["likelihood_tenfold"] / ours["likelihood"], "x", most=11)


def against_mallet(data: Path) -> None:
    def both(*arguments: str) -> list[dict[str, float]]:
        program = "org.seqlattice.benchmarks.MalletTimings"
        return [
            times("java", "-cp", java_class_path(first), program, data, *arguments) for first in ["", MALLET_DROP_IN]
        ]

    for weights, targets in [("per-label", (100, 60, 6)), ("per-arc", (30, 25, 6))]:
        heading(f"MALLET drop-ins with {weights} weights, one thread, per token")
        theirs, ours = both(weights, "objectives")
        jobs = ["likelihood", "entropy", "lattice"]
        for job, target in zip(jobs, targets, strict=True):
            speedup(job.capitalize(), theirs[job], ours[job], target)
        gap = max(abs(ours[f"{job}_result"] / theirs[f"{job}_result"] - 1) for job in jobs)
        report("Largest difference in value, parts in 1e9", 1e9 * gap, "", most=1)

    heading("Whole MALLET programs")
    theirs, ours = both("per-label", "train")
    speedup("Entropy-regularised training, per token", theirs["train"], ours["train"], 25)
    detail = f"{theirs['train_result']:.4f} against {ours['train_result']:.4f}"
    report(
        "Its objective, ours over MALLET's (a loss)", ours["train_result"] / theirs["train_result"], "", detail, most=1
    )
    theirs_seconds, our_seconds = (simple_tagger(first, data) for first in ["", MALLET_DROP_IN])
    detail = f"{theirs_seconds:.1f} s against {our_seconds:.1f} s"
    report("SimpleTagger --train, every core", theirs_seconds / our_seconds, "x", detail, least=15)


def simple_tagger(first: str, data: Path) -> float:
    options = ["--train", "true", "--model-file", str(WORK / "model"), str(data)]
    start = time.perf_counter()
    subprocess.run(
        ["java", "-cp", java_class_path(first), "cc.mallet.fst.SimpleTagger", *options], capture_output=True, check=True
    )
    return time.perf_counter() - start


def run(setup: Setup) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    against_crfsuite(setup)
    against_mallet(featurized(setup, "ewt-upos.dev", MALLET_SENTENCES))
