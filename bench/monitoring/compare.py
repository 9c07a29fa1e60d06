"""Times `nadir forecast` on one core: beside the same study in Python, and by cohort size.

python -m bench.monitoring.compare python
python -m bench.monitoring.compare scaling --sizes 500 5000 50000 -- --imputations 1
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from bench.measure import Cost, figure, markdown_table, measure

ROOT = Path(__file__).resolve().parents[2]
NADIR = Path(os.environ.get("NADIR", ROOT / "build/nadir")).resolve()
TASK = ["model", "inputs", "horizon"]


def checked(command: list[str | Path]) -> Cost:
    cost = measure(command, ROOT)
    if cost.status != 0:
        sys.exit(cost.output)
    return cost


def simulate(size: int, seed: int, cohort: Path) -> None:
    checked([NADIR, "simulate", "cml", f"--size={size}", f"--seed={seed}", "--out", cohort])


def run_nadir(job: str, cohort: Path, out: Path, extra: list[str]) -> Cost:
    files = [f"--{name}={cohort / name}.csv" for name in ("patients", "dispensings")]
    options = [*files, "--covariates=all", "--threads=1", f"--out={out}", *extra]
    return checked([NADIR, job, cohort / "measurements.csv", *options])


def beside_python(folder: Path, seed: int) -> None:
    cohort, folds = folder / "cohort", folder / "folds.csv"
    simulate(510, seed, cohort)
    ours = run_nadir("forecast", cohort, folder / "nadir", [])
    forecasts = pd.read_csv(folder / "nadir/forecasts.csv", usecols=["patient", "fold"])
    forecasts.drop_duplicates().to_csv(folds, index=False)
    module = "bench.monitoring.in_python"
    theirs = checked([sys.executable, "-m", module, cohort, folds, folder / "python"])

    costs = {"nadir": ours, "python": theirs}
    scores = {name: pd.read_csv(folder / name / "scores.csv", index_col=TASK) for name in costs}
    order = scores["nadir"].index
    # Both must have scored the same rows, and the last value leaves nothing to chance.
    gap = (scores["nadir"] - scores["python"]).abs()
    if gap.n.max() > 0.005 * scores["nadir"].n.min() or gap.rmse["last-value"].max() > 0.005:
        sys.exit(f"The two studies differ:\n{gap}")
    rows = [
        [*map(str, task), *(f"{table.rmse[task]:.4f}" for table in scores.values())]
        for task in order
    ]
    print(markdown_table([*TASK, "RMSE, nadir", "RMSE, Python"], rows))
    rows = [
        [
            name,
            figure(cost.cpu_seconds),
            figure(cost.peak_megabytes),
            f"{scores[name].drop('last-value', level=0).rmse.mean():.4f}",
        ]
        for name, cost in costs.items()
    ]
    print(markdown_table(["", "CPU seconds", "Peak MB", "Mean RMSE"], rows))
    print(f"nadir is {figure(theirs.cpu_seconds / ours.cpu_seconds)} times as fast.")


def by_size(folder: Path, seed: int, sizes: list[int], extra: list[str]) -> None:
    rows = []
    for size in sizes:
        simulate(size, seed, folder / f"cohort{size}")
        for job in "impute", "forecast":
            cost = run_nadir(job, folder / f"cohort{size}", folder / f"{job}{size}", extra)
            numbers = cost.cpu_seconds, cost.peak_megabytes, 1000 * cost.cpu_seconds / size
            rows.append([job, f"{size:,}", *map(figure, numbers)])
    header = ["Command", "Patients", "CPU seconds", "Peak MB", "ms per patient"]
    print(markdown_table(header, sorted(rows, key=lambda row: row[0])))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["python", "scaling"])
    parser.add_argument("--seed", type=int, default=2, help="of the simulated cohort")
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 5000])
    parser.add_argument("extra", nargs="*", help="after --, options of nadir for the scaling runs")
    arguments = parser.parse_intermixed_args()
    # JAX has no setting for its thread count, and its idle threads would add CPU time.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        if arguments.what == "python":
            beside_python(Path(folder), arguments.seed)
        else:
            by_size(Path(folder), arguments.seed, arguments.sizes, arguments.extra)


if __name__ == "__main__":
    main()
