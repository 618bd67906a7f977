"""Runs the timing programs and prints ratios."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JARS = ROOT / "target/jars"
SIGNATURES = ROOT / "java/parma-signatures/target/classes"
MALLET_DROP_IN = os.pathsep.join(str(JARS / f"seqlattice-{name}.jar") for name in ["mallet-dropin", "mallet"])
ONE_THREAD = {**os.environ, "SEQLATTICE_THREADS": "1"}

Times = dict[str, float]


@dataclass(frozen=True)
class Setup:
    data: Path
    # The class path of Parma's own class; empty if the user has none.
    parma: str
    # The rows or groups of `corners` to run; none means all.
    rows: tuple[str, ...] = ()

    def pairs(self, task: str) -> Path:
        return self.data / "match" / task / "train.tsv"


def output(*command: object) -> str:
    """What a command prints. It has one thread unless it asks for more."""
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, env=ONE_THREAD, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


def times(*command: object) -> Times:
    """The `name<TAB>value` lines of a command."""
    return {name: float(value) for name, value in (line.split("\t") for line in output(*command).splitlines())}


def native(program: str, *arguments: object) -> Times:
    return times(ROOT / "target/benches" / program, *arguments)


def parma_class_path(given: str) -> str:
    """Takes a class path, or the source file of Parma's class, which it compiles."""
    if not given.endswith(".java"):
        return given
    classes = ROOT / "target/benches/parma"
    output("javac", "-nowarn", "-cp", SIGNATURES, "-d", classes, given)
    return str(classes)


def java_class_path(first: object = "") -> str:
    """The benchmarks' classes and all that they need, after `first`."""
    module = ROOT / "java/benchmarks/target"
    entries = [first, module / "classes", JARS / "seqlattice.jar", SIGNATURES, (module / "classpath").read_text()]
    return os.pathsep.join(str(entry) for entry in entries if entry)


def panama(program: str, *arguments: object) -> Times:
    """Nothing, if no JDK here has Panama."""
    jdk = subprocess.run([ROOT / "scripts/panama-jdk"], capture_output=True, text=True, check=False).stdout.strip()
    library = next((ROOT / "target/natives").glob("*/*seqlattice*"))
    options = [
        "--enable-native-access=ALL-UNNAMED",
        f"-Dlibrary={library}",
        "-cp",
        ROOT / "java/benchmarks/target/classes",
    ]
    return times(f"{jdk}/bin/java", *options, ROOT / f"benches/panama/{program}.java", *arguments) if jdk else {}


def jmh(benchmark: str, first: object = "", items: int = 1, **parameters: object) -> Times:
    """Each method's best warm iteration, in nanoseconds per item."""
    with tempfile.NamedTemporaryFile(suffix=".json") as results:
        settings = "-bm avgt -tu ns -f 1 -wi 3 -w 300ms -i 5 -r 200ms -foe true -rf json -rff".split()
        given = [word for name, value in parameters.items() for word in ("-p", f"{name}={value}")]
        output(
            "java", "-cp", java_class_path(first), "org.openjdk.jmh.Main", benchmark, *given, *settings, results.name
        )
        rows = json.load(results)
    return {row["benchmark"].rsplit(".", 1)[1]: min(row["primaryMetric"]["rawData"][0]) / items for row in rows}


def heading(title: str) -> None:
    print(f"\n{title}", flush=True)


def report(name: str, value: float, unit: str, detail: str = "", least: float = 0, most: float = 0) -> None:
    """One row, with its target if it has one."""
    target = f"at least {least:g}" if least else f"at most {most:g}" if most else ""
    missed = "MISSED" if value < least or 0 < most < value else ""
    print(f"  {name:<44}{value:>9.2f} {unit:<3}{target:<15}{missed:<8}{detail}".rstrip(), flush=True)


def speedup(name: str, baseline: float | None, ours: float, least: float = 0) -> None:
    """Takes nanoseconds."""
    if baseline is None:
        report(name, ours, "ns")
    else:
        report(name, baseline / ours, "x", f"{baseline:,.0f} ns against {ours:,.0f} ns", least=least)
