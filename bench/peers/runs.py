"""One timed fit, by a peer or by nadir, and whether its posterior can be believed."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

# Patients' effects and betas; everything else is a shared parameter.
UNSHARED = r"(?:rho_s|rho_r|pi_r|m0|mu|beta_\w+)\["
# The smallest bulk and tail ESS that `nadir fit` accepts.
SHARED_ESS, UNSHARED_ESS = 400, 100
RATES = [("bulk", "shared"), ("bulk", "all"), ("tail", "shared"), ("tail", "all")]


def mark_shared(summary: pd.DataFrame) -> pd.DataFrame:
    return summary.assign(shared=~summary.index.str.match(UNSHARED))


def read_summary(file: Path) -> pd.DataFrame:
    return mark_shared(pd.read_csv(file, index_col="variable"))


def rates_of(summary: pd.DataFrame, seconds: float) -> dict[tuple[str, str], float]:
    rows = {"shared": summary[summary["shared"]], "all": summary}
    return {
        (kind, scope): float(rows[scope][f"ess_{kind}"].min(skipna=False)) / seconds
        for kind, scope in RATES
    }


@dataclass(frozen=True)
class Run:
    program: str
    variant: str
    summary: pd.DataFrame
    rates: dict[tuple[str, str], float]
    cpu_seconds: float
    compile_seconds: float
    seconds_to_converge: float
    peak_megabytes: float
    seeds: int = 1  # of which this run is the median

    def rate(self, kind: str, scope: str) -> float:
        """Smallest `bulk` or `tail` ESS per CPU second, among `shared` variables or `all`."""
        return self.rates[kind, scope]


def read_peer(folder: Path) -> Run:
    peer, form = folder.name.split("-")[1:3]
    cost = json.loads((folder / "cost.json").read_text())
    summary = read_summary(folder / "summary.csv")
    ess = summary[["ess_bulk", "ess_tail"]].min(axis=1)
    # Peers run for a fixed length, so scale the sampling phase to the ESS that is needed.
    length = max(SHARED_ESS / ess[summary["shared"]].min(), UNSHARED_ESS / ess.min())
    warmup = cost["warmup_share"]
    return Run(
        program=f"{peer} {cost['version']}",
        variant=f"{form}, {cost['chains']} chains, {cost['divergences']} divergences",
        summary=summary,
        rates=rates_of(summary, cost["cpu_seconds"]),
        cpu_seconds=cost["cpu_seconds"],
        compile_seconds=cost["compile_seconds"],
        seconds_to_converge=cost["cpu_seconds"] * (warmup + (1 - warmup) * length),
        peak_megabytes=cost["peak_megabytes"],
    )


def disagreement(summary: pd.DataFrame, reference: pd.DataFrame) -> str:
    """Why two posteriors differ by more than Monte Carlo error; empty if they do not."""
    absent = reference.index.difference(summary.index)
    if len(absent):
        return f"no {absent[0]}"
    summary = summary.loc[reference.index]
    error = (summary["mcse_mean"] ** 2 + reference["mcse_mean"] ** 2) ** 0.5
    z = ((summary["mean"] - reference["mean"]) / error).abs().fillna(math.inf)
    shared_z = z[reference["shared"]]
    sd_error = (summary["sd"] / reference["sd"] - 1).abs()[reference["shared"]].fillna(math.inf)
    spread = math.sqrt((z**2).mean())
    if shared_z.max() >= 4.5:
        return f"z of {shared_z.idxmax()} is {shared_z.max():.1f}"
    if spread >= 1.5:
        return f"root mean square z is {spread:.1f}"
    if sd_error.max() > 0.15:
        return f"SD of {sd_error.idxmax()} is off by {sd_error.max():.0%}"
    return ""
