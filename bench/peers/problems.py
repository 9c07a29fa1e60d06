"""The benchmark's posteriors as arrays that every peer reads, and their variables' names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

Arrays = dict[str, NDArray[Any]]

EFFECTS = ["rho_s", "rho_r", "pi_r", "m0"]
COVARIATE_EFFECTS = ["rho_r", "pi_r"]
# Which effects are non-centred. `mixed` centres m0 alone, since a first visit pins it.
NONCENTRED = {"centred": [0, 0, 0, 0], "noncentred": [1, 1, 1, 1], "mixed": [1, 1, 1, 0]}


@dataclass(frozen=True)
class Biexponential:
    patients: list[str]
    covariates: list[str]
    data: dict[str, Any]

    def start(self, random: np.random.Generator) -> Arrays:
        """Starts near the data: every peer's default start overflows the curve."""
        data = self.data
        alpha = data["centre"] + np.array([0, -1, 2, 0]) + random.uniform(-0.3, 0.3, 4)
        omega = random.uniform(0.8, 1.2, 4)
        theta = alpha[:, None] + random.uniform(-0.2, 0.2, (4, data["N"]))
        theta[3] = np.log(data["first_value"])
        noncentred = data["noncentred"][:, None] == 1
        start = {
            "alpha": alpha,
            "omega": omega,
            "sigma": np.array(data["sigma_scale"] * random.uniform(0.5, 1)),
            "raw": np.where(noncentred, (theta - alpha[:, None]) / omega[:, None], theta),
        }
        if data["P"]:
            start["z"] = random.uniform(-0.2, 0.2, (2, data["P"]))
            start["local"] = np.ones((2, data["P"]))
            start["tau"] = np.full(2, data["tau0"])
            start["c2"] = np.ones(2)
        return start

    def variables(self, draws: Arrays) -> Arrays:
        """Draws (chain, draw, ...) as the scalars of nadir's summary.csv."""
        named = {"sigma": draws["sigma"]}
        named |= labelled("alpha", EFFECTS, draws["alpha"])
        named |= labelled("omega", EFFECTS, draws["omega"])
        mean = draws["alpha"][..., None] + np.zeros(self.data["N"])
        if self.covariates:
            scale = draws["tau"][..., None] * draws["local"]
            beta = draws["z"] * scale / np.sqrt(1 + scale**2 / draws["c2"][..., None])
            mean[:, :, 1:3] += beta @ self.data["X"].T
            for k, effect in enumerate(COVARIATE_EFFECTS):
                named[f"tau_{effect}"] = draws["tau"][:, :, k]
                named |= labelled(f"beta_{effect}", self.covariates, beta[:, :, k])
        noncentred = self.data["noncentred"][:, None] == 1
        theta = np.where(noncentred, mean + draws["omega"][..., None] * draws["raw"], draws["raw"])
        named |= labelled("rho_s", self.patients, -np.exp(theta[:, :, 0]))
        named |= labelled("rho_r", self.patients, np.exp(theta[:, :, 1]))
        named |= labelled("pi_r", self.patients, expit(theta[:, :, 2]))
        return named | labelled("m0", self.patients, np.exp(theta[:, :, 3]))


@dataclass(frozen=True)
class OrnsteinUhlenbeck:
    patients: list[str]
    groups: list[str]
    data: dict[str, Any]

    def start(self, random: np.random.Generator) -> Arrays:
        return {
            "a": random.uniform(-1, 1, self.data["G"]),
            "b": random.uniform(-1, 1, self.data["G"]),
            "tau": np.array(random.uniform(0.2, 0.6)),
            "mu_mean": np.array(random.uniform(0, 1)),
            "mu_sd": np.array(random.uniform(0.2, 1)),
            "raw": random.uniform(-1, 1, self.data["N"]),
        }

    def variables(self, draws: Arrays) -> Arrays:
        mu = draws["raw"]
        if self.data["noncentred"]:
            mu = draws["mu_mean"][..., None] + draws["mu_sd"][..., None] * mu
        named = {name: draws[name] for name in ("tau", "mu_mean", "mu_sd")}
        named |= labelled("theta", self.groups, 0.05 + np.logaddexp(0, draws["a"]))
        named |= labelled("sigma", self.groups, 0.02 + 0.5 * np.logaddexp(0, draws["b"]))
        return named | labelled("mu", self.patients, mu)


Problem = Biexponential | OrnsteinUhlenbeck


def labelled(name: str, labels: list[str], draws: NDArray[Any]) -> Arrays:
    return {f"{name}[{label}]": draws[:, :, i] for i, label in enumerate(labels)}


def load_biexponential(measurements: Path, covariates: Path | None, form: str) -> Biexponential:
    rows = pd.read_csv(measurements, dtype={"patient": str}).sort_values(["patient", "time"])
    rows["index"], patients = pd.factorize(rows["patient"])
    censored = (rows["value"] == 0) | (rows.get("censored", 0) == 1)
    positive = rows.loc[rows["value"] > 0, "value"]
    lognormal = positive.quantile(0.95) > 300 * positive.quantile(0.05)
    rows["y"] = np.log(rows["value"]) if lognormal else rows["value"]
    first = rows.groupby("index")["value"].first()
    scale = first[first > 0].median()

    design = pd.DataFrame(index=patients)
    if covariates:
        table = pd.read_csv(covariates, dtype={"patient": str}).set_index("patient")
        design = table.filter(regex=r"^x\d+$").loc[patients]
    size, columns = design.shape
    expected = min(10, max(columns // 2, 1))
    data: dict[str, Any] = {
        "N": size,
        "P": columns,
        "X": (design - design.mean()).to_numpy(dtype=float),
        "tau0": expected / max(columns - expected, 1) / np.sqrt(size),
        "centre": np.array([np.log(0.015), np.log(0.005), logit(0.01), np.log(scale)]),
        "sigma_scale": 1.0 if lognormal else scale / 2,
        "lognormal": int(lognormal),
        "noncentred": np.array(NONCENTRED[form]),
        "first_value": first.where(first > 0, scale).to_numpy(),
        "exact": int((~censored).sum()),
        "visits": len(rows),
    }
    # Exact values come first, so that only the censored tail pays for log Phi.
    rows = pd.concat([rows[~censored], rows[censored]])
    data |= {"patient": rows["index"].to_numpy(), "y": rows["y"].to_numpy()}
    data["t"] = rows["time"].to_numpy(dtype=float)
    return Biexponential(list(patients), list(design.columns), data)


def load_ou(series: Path, groups: Path, form: str) -> OrnsteinUhlenbeck:
    rows = pd.read_csv(series).query("series == 'x'")
    rows = rows.groupby(["Patient_ID", "t"], as_index=False)["value"].mean()
    rows["previous"] = rows.groupby("Patient_ID")["value"].shift()
    rows["gap"] = rows.groupby("Patient_ID")["t"].diff()
    rows = rows.dropna().merge(pd.read_csv(groups), on="Patient_ID")
    patient, patients = pd.factorize(rows["Patient_ID"])
    group, group_names = pd.factorize(rows["Group"])
    data = {"N": len(patients), "G": len(group_names), "transitions": len(rows)}
    data |= {name: rows[name].to_numpy() for name in ("value", "previous", "gap")}
    data |= {"patient": patient, "group": group, "noncentred": int(form != "centred")}
    return OrnsteinUhlenbeck(list(patients), list(group_names), data)


@dataclass(frozen=True)
class Case:
    """Paths are relative to the data folder."""

    model: str
    measurements: str
    patients: str | None
    reference: str | None
    nadir_options: str = ""

    def load(self, folder: Path, form: str) -> Problem:
        patients = folder / self.patients if self.patients else None
        if self.model == "ou" and patients:
            return load_ou(folder / self.measurements, patients, form)
        return load_biexponential(folder / self.measurements, patients, form)

    @property
    def forms(self) -> list[str]:
        return ["centred", "noncentred"] if self.model == "ou" else list(NONCENTRED)


MYELOMA = "myeloma_simulated/measurements.csv"
ADDITIVE = "--error additive"
CASES = {
    "myeloma": Case("biexponential", MYELOMA, None, "myeloma_default.csv", ADDITIVE),
    "covariates": Case(
        "biexponential",
        MYELOMA,
        "myeloma_simulated/patients.csv",
        "myeloma_covariates.csv",
        f"{ADDITIVE} --covariates all",
    ),
    "colorectal": Case(
        "biexponential", "colorectal/measurements.csv", None, "colorectal_default.csv", ADDITIVE
    ),
    "psa": Case("biexponential", "psa/measurements.csv", None, None, "--error lognormal"),
    "kmt2a": Case(
        "ou",
        "kmt2a/series.csv",
        "kmt2a/groups.csv",
        "ou_kmt2a_published.csv",
        "--marker x --time-unit years --published",
    ),
}
