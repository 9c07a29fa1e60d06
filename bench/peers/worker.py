"""Runs one peer on one case, in a process of its own, and saves the result."""

import argparse
import dataclasses
import importlib
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd

from bench.peers.problems import CASES, Arrays

# Each is imported on demand, so that no peer is charged for another's memory.
PEERS = {
    "nutpie": ("in_pymc", "sample_nutpie"),
    "numpyro": ("in_numpyro", "sample"),
    "cmdstan": ("in_stan", "sample"),
    "pymc": ("in_pymc", "sample_pymc"),
}


def summarise(variables: Arrays) -> pd.DataFrame:
    arviz = importlib.import_module("arviz")
    draws = np.stack(list(variables.values()), axis=-1)
    dataset = arviz.convert_to_dataset(draws)
    columns = {
        "mean": draws.mean(axis=(0, 1)),
        "sd": draws.std(axis=(0, 1), ddof=1),
        "mcse_mean": arviz.mcse(dataset)["x"].values,
        "ess_bulk": arviz.ess(dataset, method="bulk")["x"].values,
        "ess_tail": arviz.ess(dataset, method="tail")["x"].values,
        "r_hat": arviz.rhat(dataset)["x"].values,
    }
    return pd.DataFrame(columns, index=pd.Index(variables, name="variable"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("run", help="CASE-PEER-FORM")
    parser.add_argument("chains", type=int)
    parser.add_argument("seed", type=int)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    case, peer, form = arguments.run.split("-")

    # On one core, thread pools size themselves to one thread and burn no time spinning.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    problem = CASES[case].load(arguments.data, form)
    random = np.random.default_rng(arguments.seed)
    starts = [problem.start(random) for _ in range(arguments.chains)]
    module, function = PEERS[peer]
    sample = getattr(importlib.import_module(f"bench.peers.{module}"), function)
    record = dataclasses.asdict(sample(problem, starts, arguments.seed))

    arguments.out.mkdir(parents=True, exist_ok=True)
    summarise(problem.variables(record.pop("draws"))).to_csv(arguments.out / "summary.csv")
    (arguments.out / "cost.json").write_text(json.dumps(record | {"chains": arguments.chains}))


if __name__ == "__main__":
    main()
