"""Runs the benchmarks and writes their tables into docs/performance.md."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bench.measure import figure, markdown_table, measure

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/performance.md"

FIT = "fit biexponential measurements.csv"
STUDY = "evaluate measurements.csv --patients patients.csv --covariates all --unit g/dL"
JOBS = {
    "One fit": f"{FIT} --threads 1",
    "With a unit, so that the correction is learned": f"{FIT} --unit g/dL --threads 1",
    "With 273 covariates": f"{FIT} --patients patients_wide.csv --covariates all --threads 1",
    "The paper's study, 228 fits": f"{STUDY} --replicates 6",
    "The same with 273 covariates": f"{STUDY} --replicates 6".replace(
        "patients.csv", "patients_wide.csv"
    ),
    "1,000 calibration fits of 50 patients": "calibrate biexponential --simulations 1000",
}


def output_of(*command: str | Path) -> str:
    """A benchmark that misses its target still prints its table, so only silence is fatal."""
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout
    if not output:
        sys.exit(f"{' '.join(map(str, command))} failed.")
    return output


def peers(data: Path, build: Path) -> str:
    """Peers are not run again: bench/peers.sh has saved their results."""
    out = build / "peers"
    options = ["--nadir", str(build / "nadir"), "--out", str(out), "--peers"]
    text = output_of(ROOT / "bench/peers.sh", data, *options)
    shutil.copy(out / "peers.svg", PAGE.with_name("peers.svg"))
    return text


def jobs(data: Path, build: Path) -> str:
    rows = []
    for name, options in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            command = [str(build / "nadir"), *options.split(), "--out", f"{folder}/result"]
            cost = measure(command, data / "myeloma_simulated")
        costs = map(figure, (cost.cpu_seconds, cost.peak_megabytes))
        rows.append([name, f"`{options}`", *costs, str(cost.status)])
    return markdown_table(["Job", "Command", "CPU s", "Peak MB", "Exit status"], rows)


def kernels(_: Path, build: Path) -> str:
    options = ["--benchmark_format=json", "--benchmark_min_time=0.2"]
    rates: dict[str, dict[str, float]] = defaultdict(dict)
    for result in json.loads(output_of(build / "bench_kernels", *options))["benchmarks"]:
        if result.get("error_occurred"):
            sys.exit(f"{result['name']}: {result['error_message']}")
        target, precision, workload = result["name"].split("/")[:3]
        rates[f"{target}, {precision}"][workload] = result["visit_gradients"] / 1e6
    columns = ["trial", "lognormal", "even", "limit"]
    rows = [
        [
            backend,
            *(figure(rate[column]) if column in rate else "" for column in columns),
            f"{rate['even'] / rate['limit']:.0%}" if "limit" in rate else "",
        ]
        for backend, rate in rates.items()
    ]
    return markdown_table(["Back end", *map(str.capitalize, columns), "Even / limit"], rows)


def commands(_: Path, build: Path) -> str:
    return output_of(sys.executable, "-m", "bench.commands", "--nadir", build / "nadir")


def reading(_: Path, build: Path) -> str:
    return output_of(sys.executable, "-m", "bench.reading", "--nadir", build / "nadir")


def resources(_: Path, build: Path) -> str:
    return output_of(sys.executable, "-m", "bench.gpu_resources", "--build", build)


def main() -> None:
    makers = (peers, jobs, kernels, commands, reading, resources)
    tables = {table.__name__: table for table in makers}
    parser = argparse.ArgumentParser(prog="python3 -m bench.update_page", description=__doc__)
    parser.add_argument("data", type=Path, help="as for bench/peers.sh")
    parser.add_argument("--build", type=Path, default=Path("build"), help="from `make bench`")
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    arguments = parser.parse_args()
    for name in arguments.tables:
        text = tables[name](arguments.data.resolve(), arguments.build.resolve()).strip()
        print(text, end="\n\n", flush=True)
        start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
        before, after = re.split(f"{start}.*{end}", PAGE.read_text(), flags=re.DOTALL)
        PAGE.write_text(f"{before}{start}\n{text}\n{end}{after}")


if __name__ == "__main__":
    main()
