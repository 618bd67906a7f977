"""The entropy lattice against MALLET's class."""

from .harness import Setup, heading, jmh, native, report, speedup

# States, length and sequences. The first is the shape of 300 sentences with part-of-speech tags.
SHAPES = [(17, 22, 300), (3, 22, 3000), (49, 22, 50)]


def run(_: Setup) -> None:
    for states, length, sequences in SHAPES:
        heading(f"Entropy lattice with {states} states, one thread, per token")
        java = jmh("LatticeBenchmark", items=length * sequences, states=states, length=length, sequences=sequences)
        ours = native("entropy", states, length, sequences)
        is_headline = (states, length, sequences) == SHAPES[0]
        speedup("C, entropy only", java["mallet"], ours["entropy"], 12 if is_headline else 0)
        speedup("Java, entropy only", java["mallet"], java["seqlattice"])
        for call in ["gradient", "emissions_entropy", "emissions_gradient"]:
            report(f"C, {call}", ours[call], "ns")
        speedup("C, a batch on two threads against one", ours["batch_1"], ours["batch_2"], 1.8 if is_headline else 0)
