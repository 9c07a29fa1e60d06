"""Times `nadir check` beside pandas on a simulated CSV file of a million rows."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from bench.measure import checked, figure, markdown_table

PATIENTS, VISITS, TRIES = 50_000, 20, 5


def simulated_rows() -> pd.DataFrame:
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "patient": np.repeat([f"P{number:06d}" for number in range(PATIENTS)], VISITS),
            "time": random.integers(20, 36, (PATIENTS, VISITS)).cumsum(axis=1).ravel(),
            "value": random.lognormal(size=PATIENTS * VISITS).round(2),
        }
    )


def seconds(nadir: Path, file: Path) -> list[float]:
    cost = checked([nadir, "check", file, "--threads", "1"])
    start = time.process_time()
    table = pd.read_csv(file)
    read = time.process_time()
    table.sort_values(["patient", "time"])
    return [cost.cpu_seconds, read - start, time.process_time() - start]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.reading", description=__doc__)
    parser.add_argument("--nadir", type=Path, default=Path("build/nadir"), help="the program")
    nadir = parser.parse_args().nadir.resolve()
    ordered = simulated_rows()
    files = {"in order": ordered, "shuffled": ordered.sample(frac=1, random_state=1)}
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, table in files.items():
            table.to_csv(file := Path(folder) / "visits.csv", index=False)
            best = np.min([seconds(nadir, file) for _ in range(TRIES)], axis=0)
            rows.append([name, *map(figure, best)])
    header = ["File", "`nadir check`", f"`read_csv`, pandas {pd.__version__}", "with `sort_values`"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
