"""Times nadir beside NumPyro's vectorised chains on one GPU. It needs neither ArviZ nor PyMC."""

import argparse
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from numpyro.diagnostics import effective_sample_size, gelman_rubin
from scipy.special import ndtri
from scipy.stats import rankdata

from bench.measure import figure
from bench.peers import in_numpyro
from bench.peers.problems import load_biexponential
from bench.peers.runs import disagreement, mark_shared, read_summary
from bench.peers.sampled import DRAWS

TARGET = 100
# Beyond this some chains are stuck, and the smallest ESS says nothing of the sampler's speed.
LARGEST_R_HAT = 1.05


def describe(draws: NDArray[Any]) -> dict[str, float]:
    """One variable's draws (chain, draw). Bulk ESS is that of the split chains' normal scores."""
    halves = draws.reshape(2 * len(draws), -1)
    scores = ndtri((rankdata(halves) - 0.375) / (halves.size + 0.25)).reshape(halves.shape)
    sd = draws.std(ddof=1)
    return {
        "mean": draws.mean(),
        "sd": sd,
        "mcse_mean": sd / np.sqrt(effective_sample_size(halves)),
        "ess_bulk": float(effective_sample_size(scores)),
        "r_hat": float(gelman_rubin(scores)),
    }


def run_numpyro(measurements: Path, chains: int) -> tuple[pd.DataFrame, float]:
    """The seconds leave out compilation and diagnostics. The centred form leads on the CPU."""
    problem = load_biexponential(measurements, None, "centred")
    random = np.random.default_rng(1)
    starts = [problem.start(random) for _ in range(chains)]
    sampled = in_numpyro.sample(problem, starts, 1, vectorised=True, clock=time.perf_counter)
    variables = problem.variables(sampled.draws)
    with ThreadPoolExecutor() as pool:
        summary = pd.DataFrame(pool.map(describe, variables.values()), index=list(variables))
    return mark_shared(summary), sampled.cpu_seconds


def run_nadir(measurements: Path, chains: int, device: str) -> tuple[pd.DataFrame, float]:
    with tempfile.TemporaryDirectory() as folder:
        options = f"--device {device} --chains {chains} --draws {DRAWS} --quiet".split()
        options += ["--error", "range"]  # the rule that load_biexponential follows
        start = time.perf_counter()
        command = ["nadir", "fit", "biexponential", str(measurements), *options]
        subprocess.run([*command, "--out", f"{folder}/fit"], check=True)
        seconds = time.perf_counter() - start
        return read_summary(Path(folder) / "fit/summary.csv"), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("--chains", type=int, nargs="+", default=[64, 256, 1024])
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    arguments = parser.parse_args()
    if (jax.default_backend() == "cpu") != (arguments.device == "cpu"):
        sys.exit(
            f"JAX would run on the {jax.default_backend()}, and nadir on the {arguments.device}."
        )

    best = {"nadir": 0.0, "numpyro": 0.0}
    for chains in arguments.chains:
        runs = {
            "nadir": run_nadir(arguments.measurements, chains, arguments.device),
            "numpyro": run_numpyro(arguments.measurements, chains),
        }
        differ = disagreement(runs["nadir"][0], runs["numpyro"][0])
        for program, (summary, seconds) in runs.items():
            rate = summary["ess_bulk"].min(skipna=False) / seconds
            r_hat = summary["r_hat"].max(skipna=False)
            fault = differ or ("" if r_hat <= LARGEST_R_HAT else "not converged")
            best[program] = max(best[program], 0 if fault else rate)
            figures = f"{figure(seconds)} s, {figure(rate)} ESS/s, R-hat {r_hat:.3f}"
            print(f"{program}, {chains} chains: {figures}", fault and f"(not counted: {fault})")
        # After each count, since the next may not finish in the time allowed.
        ratio = best["nadir"] / best["numpyro"] if best["numpyro"] else 0
        print(f"Best against best: {figure(ratio)} times; the target is {TARGET}.", flush=True)
    sys.exit(int(ratio < TARGET))


if __name__ == "__main__":
    main()
