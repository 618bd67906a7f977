"""Token accuracy for each entropy weight, with a tenth of the training sentences labelled."""

import re
import subprocess

from .crf import WORK, featurized
from .harness import ROOT, Setup, heading, output, report

TASKS = [("ewt-upos.dev", "ewt-upos.test"), ("ewt-xpos.dev", "ewt-xpos.test"), ("wnut17.train", "wnut17.dev")]
WEIGHTS = [0, 0.001, 0.003, 0.01, 0.1, 1]
TAG = "target/examples/tag"


def run(setup: Setup) -> None:
    WORK.mkdir(parents=True, exist_ok=True)
    output("make", "--directory", ROOT, TAG)
    labelled, unlabelled = WORK / "labelled.txt", WORK / "unlabelled.txt"
    for train, test in TASKS:
        heading(f"Accuracy on {test} by entropy weight")
        sentences = featurized(setup, train).read_text(encoding="utf-8").strip("\n").split("\n\n")
        labelled.write_text("\n\n".join(sentences[::10]), encoding="utf-8")
        del sentences[::10]
        unlabelled.write_text("\n\n".join(sentences), encoding="utf-8")
        files = [unlabelled, labelled, featurized(setup, test)]
        for weight in WEIGHTS:
            command = [str(word) for word in [ROOT / TAG, "--entropy-weight", weight, "--unlabelled", *files]]
            log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
            report(str(weight), float(re.findall(r"accuracy ([\d.]+)", log)[0]), "%")
