"""fitted.csv and the posterior predictive draws, against the posterior draws and SciPy."""

import json
import os
import subprocess

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy import stats


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    error = "--error combined --tails student"
    for command in (
        f"simulate biexponential --size 30 --covariates 2 {error} --out cohort",
        "fit biexponential cohort/measurements.csv --patients cohort/patients.csv --covariates all"
        " --tails student --draws 200 --posterior-predictive --out fit",
    ):
        done = subprocess.run([os.environ["NADIR"], *command.split()], cwd=folder, check=False)
        assert done.returncode in (0, 3)
    return folder


def curves(draws):
    at = draws.posterior.sel(patient=draws.observed_data.patient_id).astype(float)
    time = draws.observed_data.time
    return at.m0 * (at.pi_r * np.exp(at.rho_r * time) + (1 - at.pi_r) * np.exp(at.rho_s * time))


def test_fitted_values_are_the_medians_of_the_curves(folder):
    draws = az.from_netcdf(folder / "fit/draws.nc")
    rows = pd.read_csv(folder / "fit/fitted.csv")
    assert ",".join(rows.columns) == "patient,time,value,fitted,population,residual,outlier"
    assert rows.outlier.dtype == bool
    np.testing.assert_array_equal(rows.value, draws.observed_data.value)
    ranks = (curves(draws).values < rows.fitted.values).mean(axis=(0, 1))
    assert abs(ranks.mean() - 0.5) < 0.04
    assert ranks.std() < 0.12


def test_the_population_curve_is_that_of_the_typical_patient_with_the_covariates(folder):
    mean = pd.read_csv(folder / "fit/summary.csv", index_col="variable")["mean"]
    rows = pd.read_csv(folder / "fit/fitted.csv")
    columns = [name[11:-1] for name in mean.index if name.startswith("beta_rho_r[")]
    x = pd.read_csv(folder / "cohort/patients.csv", index_col="patient")[columns]
    x = (x - x.mean()).loc[rows.patient].to_numpy()
    rho_s, rho_r, odds, m0 = (
        np.exp(mean[f"alpha[{name}]"] + x @ [mean.get(f"beta_{name}[{c}]", 0) for c in columns])
        for name in ("rho_s", "rho_r", "pi_r", "m0")
    )
    curve = m0 * (odds * np.exp(rho_r * rows.time) + np.exp(-rho_s * rows.time)) / (1 + odds)
    np.testing.assert_allclose(rows.population, curve, rtol=1e-3)


def test_posterior_predictive_values_follow_the_error_about_each_draws_curve(folder):
    run = json.loads((folder / "fit/run.json").read_text())
    assert [row["error"] for row in run["error_evidence"] if row["chosen"]] == ["combined"]
    draws = az.from_netcdf(folder / "fit/draws.nc")
    values = draws.posterior_predictive.value
    assert values.dims == ("chain", "draw", "visit")
    assert values.visit.equals(draws.observed_data.visit)
    assert values.min() == 0
    f = curves(draws)
    ranks = stats.t.cdf((values - f) / np.hypot(draws.posterior.b * f, draws.posterior.sigma), 4)
    ranks *= np.where(values == 0, np.random.default_rng(1).random(ranks.shape), 1)
    assert stats.kstest(ranks.ravel(), "uniform").pvalue > 1e-3
