"""draws.nc and summary.csv against the real ArviZ."""

import os
import subprocess

import arviz as az
import numpy as np
import pandas as pd
import pytest

PATIENTS = ["1", "2", "007", "10", "A-3", "Åse 患者"]


def fit(folder, *options):
    random = np.random.default_rng(1)
    times = 28.0 * np.arange(12)
    rows = []
    for number, patient in enumerate(PATIENTS):
        curve = (1 + number) * (0.02 * np.exp(0.01 * times) + 0.98 * np.exp(-0.03 * times))
        values = np.maximum(0, curve + 0.1 * random.normal(size=times.size)).round(2)
        rows += [(patient, time, value) for time, value in zip(times, values, strict=True)]
    data = pd.DataFrame(rows, columns=["patient", "time", "value"])
    data.to_csv(folder / "data.csv", index=False)
    command = [os.environ["NADIR"], "fit", "biexponential", "data.csv", "--out", "fit", *options]
    assert subprocess.run(command, cwd=folder, check=False).returncode in (0, 3)
    return data, az.from_netcdf(folder / "fit/draws.nc"), pd.read_csv(folder / "fit/summary.csv")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("draws")
    return fit(folder, "--draws", "501", "--set", "curve.log_likelihood=true")


def test_arviz_opens_the_draws_with_their_labels(fitted):
    data, draws, _ = fitted
    assert set(draws.groups()) == {"posterior", "sample_stats", "log_likelihood", "observed_data"}
    assert draws.posterior.rho_r.dims == ("chain", "draw", "patient")
    assert draws.posterior.sizes["draw"] == 501
    assert list(draws.posterior.patient.values) == PATIENTS
    assert list(draws.posterior.effect.values) == ["rho_s", "rho_r", "pi_r", "m0"]
    assert draws.sample_stats.diverging.dtype == bool
    assert list(draws.observed_data.patient_id.values) == list(data.patient)
    np.testing.assert_array_equal(draws.observed_data.value, data.value)
    np.testing.assert_array_equal(draws.observed_data.censored, data.value == 0)


@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
def test_arviz_compares_models_from_the_log_likelihood(fitted):
    loo = az.loo(fitted[1])
    assert loo.n_data_points == len(PATIENTS)
    assert np.isfinite(loo.elpd_loo)


def test_the_summary_is_what_arviz_computes_from_the_draws(fitted):
    _, draws, summary = fitted
    posterior = draws.posterior.astype(float)
    theirs = az.summary(posterior, round_to="none")
    # With an odd number of draws, az.summary folds about another median than az.rhat does.
    r_hats = az.rhat(posterior)
    theirs["r_hat"] = np.concatenate([np.ravel(r_hats[name]) for name in posterior.data_vars])
    ours = summary.set_index("variable")
    assert list(ours.index) == list(theirs.index)
    for column in ["mean", "sd", "mcse_mean", "ess_bulk", "ess_tail", "r_hat"]:
        np.testing.assert_allclose(ours[column], theirs[column], rtol=1e-4, err_msg=column)
    quantiles = np.quantile(posterior.sigma, [0.025, 0.5, 0.975])
    np.testing.assert_allclose(ours.loc["sigma", ["q2.5", "q50", "q97.5"]], quantiles, rtol=1e-5)
