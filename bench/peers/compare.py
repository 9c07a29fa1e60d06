"""Times nadir beside NumPyro, nutpie, CmdStan and PyMC on the same posteriors."""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

from bench.measure import measure
from bench.peers.problems import CASES, Case
from bench.peers.results import Comparison, markdown, save_chart
from bench.peers.runs import Run, disagreement, read_peer, read_summary
from bench.peers.worker import PEERS

VARIANTS = {
    "scalar": "--device cpu --threads 1 --instruction-set scalar",
    "simd": "--device cpu --threads 1",
    "nuts": "--device cpu --threads 1 --sampler nuts",
    "threads": "--device cpu",
    "cuda": "--device cuda",
}
SLOW_VARIANTS = ("scalar", "nuts")  # run once


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/peers.sh", description=__doc__)
    add = parser.add_argument
    variants = [name for name in VARIANTS if name != "cuda" or shutil.which("nvidia-smi")]
    add("data", type=Path, help="folder with myeloma_simulated, colorectal, psa and kmt2a")
    add("--reference", type=Path, help="reference posteriors (default: DATA/../reference)")
    add("--nadir", type=Path, default=Path("build/nadir"), help="the program")
    add("--out", type=Path, default=Path("build/peers"), help="for peers.md and peers.svg")
    add("--cases", nargs="+", choices=CASES, default=list(CASES))
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS), help="to run, if not yet saved")
    add("--variants", nargs="*", choices=VARIANTS, default=variants, help="of nadir")
    add("--options", default="", help="further options for nadir fit")
    add("--seeds", type=int, default=5, help="runs of each variant; the median is shown")
    add("--chains", type=int, default=4, help="of a peer")
    add("--limit", type=int, default=1800, help="CPU seconds after which a peer is stopped")
    return parser.parse_args()


def run_peer(folder: Path, arguments: argparse.Namespace) -> None:
    print(f"Running {folder.name}", file=sys.stderr)
    worker = [sys.executable, "-m", "bench.peers.worker", arguments.data, folder.name]
    cost = measure(["prlimit", f"--cpu={arguments.limit}", *worker, str(arguments.chains), folder])
    if cost.status != 0:
        print(cost.output, file=sys.stderr)
        print(f"{folder.name} stopped after {cost.cpu_seconds:.0f} CPU seconds", file=sys.stderr)


def peer_runs(name: str, arguments: argparse.Namespace, notes: list[str]) -> list[Run]:
    runs, absent = [], []
    for peer, form in itertools.product(PEERS, CASES[name].forms):
        folder = Path(os.environ["NADIR_PEERS"]) / "results" / f"{name}-{peer}-{form}"
        if peer in arguments.peers and not (folder / "cost.json").exists():
            run_peer(folder, arguments)
        if (folder / "cost.json").exists():
            runs.append(read_peer(folder))
        else:
            absent.append(f"{peer} {form}")
    if absent:
        notes.append(f"No result from: {', '.join(absent)}.")
    return runs


def run_nadir(case: Case, variant: str, seed: int, arguments: argparse.Namespace) -> Run | str:
    """The run, or why there is none."""
    options = f"{case.nadir_options} {VARIANTS[variant]} {arguments.options} --seed {seed}".split()
    if case.patients:
        options += ["--patients", arguments.data / case.patients]
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "fit"
        command = [arguments.nadir, "fit", case.model, arguments.data / case.measurements]
        cost = measure([*command, *options, "--out", out])
        if cost.status != 0:
            return f"exit status {cost.status}: {' '.join(cost.output.splitlines()[-1:])}"
        summary = read_summary(out / "summary.csv")
    return Run(
        "nadir", variant, summary, cost.cpu_seconds, 0, cost.wall_seconds, cost.peak_megabytes
    )


def compare(name: str, arguments: argparse.Namespace) -> Comparison:
    case, comparison = CASES[name], Comparison(name)
    peers = peer_runs(name, arguments, comparison.notes)
    file = (arguments.reference or arguments.data / ".." / "reference") / str(case.reference)
    references: list[pd.DataFrame] = [read_summary(file)] if file.exists() else []
    # With no stored posterior, each run is held against the best-mixed other peer.
    references += sorted((run.summary for run in peers), key=lambda s: -s["ess_bulk"].min())

    def believed(run: Run, label: str) -> bool:
        reference = next((other for other in references if other is not run.summary), None)
        reason = "no other run" if reference is None else disagreement(run.summary, reference)
        if reason:
            comparison.notes.append(f"Posterior not confirmed: {label}: {reason}.")
        return not reason

    comparison.peers = [run for run in peers if believed(run, f"{run.program} ({run.variant})")]
    for variant in arguments.variants:
        runs, seeds = [], 1 if variant in SLOW_VARIANTS else arguments.seeds
        for seed in range(101, 101 + seeds):
            run, label = run_nadir(case, variant, seed, arguments), f"nadir {variant}, seed {seed}"
            if isinstance(run, str):
                comparison.notes.append(f"Failed: {label}: {run}")
            elif believed(run, label):
                runs.append(run)
        # Seeds that failed rank as the slowest, so that losing them cannot raise the median.
        runs.sort(key=lambda run: -run.rate("bulk", "all"))
        comparison.nadir += runs[seeds // 2 :][:1]
    return comparison


def main() -> None:
    arguments = parse_arguments()
    comparisons = [compare(name, arguments) for name in arguments.cases]
    arguments.out.mkdir(parents=True, exist_ok=True)
    text = markdown(comparisons)
    (arguments.out / "peers.md").write_text(text)
    print(text)
    if not any(comparison.peers or comparison.nadir for comparison in comparisons):
        sys.exit("No run gave a confirmed posterior.")
    save_chart(comparisons, arguments.out / "peers.svg")


if __name__ == "__main__":
    main()
