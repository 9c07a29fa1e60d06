"""Times nadir beside NumPyro, nutpie, CmdStan and PyMC on the same posteriors."""

import argparse
import dataclasses
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bench.measure import measure
from bench.peers.problems import CASES, Case
from bench.peers.results import Comparison, markdown, save_chart
from bench.peers.runs import RATES, Run, disagreement, rates_of, read_summary
from bench.peers.schedule import FIRST_SEED, NOT_RUN, Schedule
from bench.peers.worker import PEERS

VARIANTS = {
    "scalar": "--device cpu --threads 1 --instruction-set scalar",
    "simd": "--device cpu --threads 1",
    "nuts": "--device cpu --threads 1 --sampler nuts",
    "threads": "--device cpu",
    "cuda": "--device cuda",
}
SLOW_VARIANTS = ("scalar", "nuts")  # run once
CLOSE = 1.5  # a peer within this factor of the best is repeated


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
    add("--seeds", type=int, default=5, help="runs of nadir and of the leading peers")
    add("--limit", type=int, default=200, help="CPU seconds a chain, after which a peer is stopped")
    return parser.parse_args()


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
        program="nadir",
        variant=variant,
        summary=summary,
        rates=rates_of(summary, cost.cpu_seconds),
        cpu_seconds=cost.cpu_seconds,
        compile_seconds=0,
        seconds_to_converge=cost.wall_seconds,
        peak_megabytes=cost.peak_megabytes,
    )


def median_run(runs: list[Run], attempts: int) -> Run | None:
    """Attempts that failed rank as the slowest, so that losing them cannot raise the median."""
    ranked = sorted(runs, key=lambda run: -run.rate("bulk", "all"))
    if attempts // 2 >= len(ranked):
        return None
    rates = {
        key: sorted((run.rates[key] for run in runs), reverse=True)[attempts // 2] for key in RATES
    }
    return dataclasses.replace(ranked[attempts // 2], rates=rates, seeds=attempts)


def compare(name: str, arguments: argparse.Namespace) -> Comparison:
    case, comparison = CASES[name], Comparison(name)
    schedule = Schedule(arguments.data, name, arguments.peers, arguments.limit)
    survey = schedule.survey()
    file = (arguments.reference or arguments.data / ".." / "reference") / str(case.reference)
    stored = read_summary(file) if file.exists() else None
    surveyed = {peer: run for peer, run in survey.items() if isinstance(run, Run)}

    def confirmed(label: str, results: Sequence[Run | str]) -> Run | None:
        """The median of the runs whose posterior agrees. The others go into the notes."""
        # With no stored posterior, runs are held against the best-mixed other peer.
        others = (run.summary for peer, run in surveyed.items() if peer != label)
        best = max(others, key=lambda summary: summary["ess_bulk"].min(), default=None)
        reference = best if stored is None else stored
        runs = []
        for run in results:
            if isinstance(run, str):
                comparison.notes[run].append(label)
                continue
            reason = "no other run" if reference is None else disagreement(run.summary, reference)
            if reason:
                comparison.notes["posterior not confirmed"].append(f"{label} ({reason})")
            else:
                runs.append(run)
        return median_run(runs, len(results))

    # A single short run is lucky or unlucky, so those near the lead are made again on new seeds.
    attempts = {peer: [result] for peer, result in survey.items()}
    repeated: set[str] = set()
    while close := contenders(attempts) - repeated:
        repeated.add(peer := min(close))
        if NOT_RUN not in (results := schedule.final(peer, arguments.seeds)):
            attempts[peer] = results
    comparison.peers = [run for peer in attempts if (run := confirmed(peer, attempts[peer]))]

    for variant in arguments.variants:
        seeds = range(FIRST_SEED, FIRST_SEED + (1 if variant in SLOW_VARIANTS else arguments.seeds))
        results = [run_nadir(case, variant, seed, arguments) for seed in seeds]
        if run := confirmed(f"nadir {variant}", results):
            comparison.nadir.append(run)
    return comparison


def contenders(attempts: dict[str, list[Run | str]]) -> set[str]:
    medians = {
        peer: median
        for peer, results in attempts.items()
        if (median := median_run([run for run in results if isinstance(run, Run)], len(results)))
    }
    close = set()
    for scope in ("shared", "all"):
        rates = {peer: run.rate("bulk", scope) for peer, run in medians.items()}
        close |= {peer for peer, rate in rates.items() if CLOSE * rate >= max(rates.values())}
    return close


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
