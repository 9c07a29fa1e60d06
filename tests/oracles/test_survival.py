"""`nadir survival` against lifelines and SciPy, from the effects that it fitted."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import logrank_test
from scipy import special, stats

DATA = Path(os.environ.get("NADIR_SHARED", "../shared")) / "data"
TRANSFORMS = {"rho_r": np.log, "pi_r": special.logit, "rho_s": lambda rate: np.log(-rate)}
# The statistics do not depend on convergence, so a short run serves.
QUICK = ["--draws", "100", "--warmup", "100", "--threads", "1"]

pytestmark = pytest.mark.skipif(not DATA.exists(), reason="needs the shared cohorts")


def survival(measurements, patients, out, *options):
    command = [os.environ["NADIR"], "survival", measurements, "--patients", patients]
    done = subprocess.run(
        [*command, "--out", out, *QUICK, *options], capture_output=True, text=True, check=False
    )
    assert done.returncode in (0, 3), done.stderr
    return {
        name: pd.read_csv(out / f"{name}.csv", float_precision="round_trip")
        for name in ("effects", "cox", "curves", "tests")
    }


@pytest.fixture(scope="module", params=["colorectal", "pbc", "pbc --published"])
def study(request, tmp_path_factory):
    cohort, *options = request.param.split()
    files = DATA / cohort / "measurements.csv", DATA / cohort / "patients.csv"
    tables = survival(*files, tmp_path_factory.mktemp("survival"), "--covariates", "all", *options)
    return tables | {"patients": pd.read_csv(files[1]), "published": bool(options)}


def test_survival_runs_from_the_landmark_for_those_still_at_risk(study):
    both = study["effects"].merge(study["patients"], on="patient")
    landmark = 0 if study["published"] else 168
    expected = (both.os_time - landmark).where(both.os_time > landmark)
    np.testing.assert_allclose(both.time, expected)
    np.testing.assert_array_equal(both.event, both.os_event.where(expected.notna()))


def test_cox_and_log_rank_match_lifelines_with_ties(study):
    at_risk = study["effects"].dropna()
    assert at_risk.time[at_risk.event == 1].duplicated().any()
    assert len(study["cox"]) == 6
    for row in study["cox"].itertuples():
        values = at_risk[row.effect]
        high = values > values.median()
        term = high.astype(float) if row.term == "above-median" else TRANSFORMS[row.effect](values)
        frame = at_risk[["time", "event"]].assign(term=term)
        options = {"precision": 1e-12, "r_precision": 1e-15}
        theirs = CoxPHFitter().fit(frame, "time", "event", fit_options=options).summary.iloc[0]
        np.testing.assert_allclose(
            [row.coefficient, row.se, row.lower, row.upper, row.p_value],
            theirs[["coef", "se(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]].astype(
                float
            ),
            rtol=1e-5,
        )
        if row.term == "above-median":
            test = logrank_test(
                at_risk.time[high], at_risk.time[~high], at_risk.event[high], at_risk.event[~high]
            )
            np.testing.assert_allclose(
                [row.log_rank, row.log_rank_p], [test.test_statistic, test.p_value]
            )


def test_curves_match_lifelines(study):
    at_risk = study["effects"].dropna()
    curves = study["curves"].groupby(["effect", "group"])
    assert len(curves) == 6
    for (effect, group), ours in curves:
        members = at_risk[(at_risk[effect] > at_risk[effect].median()) == (group == "high")]
        theirs = KaplanMeierFitter().fit(members.time, members.event)
        np.testing.assert_allclose(ours.survival, theirs.predict(ours.time), atol=1e-12)
        np.testing.assert_array_equal(ours.at_risk, theirs.event_table.at_risk[ours.time])
        alive = ours[ours.survival > 0]
        np.testing.assert_allclose(
            alive[["lower", "upper"]], theirs.confidence_interval_.loc[alive.time]
        )


def test_covariate_tests_match_scipy(study):
    both = study["effects"].merge(study["patients"], on="patient")
    tests = study["tests"]
    assert len(tests) >= 6
    for row in tests.itertuples():
        values = (
            both[row.effect] if study["published"] else TRANSFORMS[row.effect](both[row.effect])
        )
        column = both[row.covariate].map(lambda cell: {"No": 0, "Yes": 1}.get(cell, cell))
        first, second = (
            values[column == (level if isinstance(column[0], str) else float(level))]
            for level in (row.level, row.reference)
        )
        theirs = stats.ttest_ind(first, second, equal_var=study["published"])
        np.testing.assert_allclose(
            [row.t, row.df, row.p_value, row.lower, row.upper],
            [theirs.statistic, theirs.df, theirs.pvalue, *theirs.confidence_interval()],
        )
    np.testing.assert_allclose(tests.q_value, stats.false_discovery_control(tests.p_value))


def test_values_after_the_landmark_change_nothing(tmp_path):
    folder = DATA / "colorectal"
    visits = pd.read_csv(folder / "measurements.csv")
    visits.loc[visits.time > 168, "value"] *= 1000
    visits.to_csv(tmp_path / "changed.csv", index=False)
    before = survival(folder / "measurements.csv", folder / "patients.csv", tmp_path / "before")
    after = survival(tmp_path / "changed.csv", folder / "patients.csv", tmp_path / "after")
    pd.testing.assert_frame_equal(before["effects"], after["effects"], check_exact=True)


@pytest.mark.parametrize(
    ("ends", "reason"),
    [
        ([(50, 1)] * 3, "no patient"),
        ([(300, 0)] * 3, "no events"),
        ([(200, 1), (300, 0), (100, 1)], "separation"),
    ],
)
def test_a_cohort_of_three_gives_missing_values_and_a_reason(tmp_path, ends, reason):
    visits = [(p, 28 * k, 2 * p * 0.6**k + 0.1 * k * p) for p in (1, 2, 3) for k in range(5)]
    pd.DataFrame(visits, columns=["patient", "time", "value"]).to_csv(
        tmp_path / "m.csv", index=False
    )
    patients = pd.DataFrame(ends, columns=["os_time", "os_event"]).assign(patient=[1, 2, 3])
    patients.to_csv(tmp_path / "p.csv", index=False)
    cox = survival(tmp_path / "m.csv", tmp_path / "p.csv", tmp_path / "out")["cox"]
    assert cox.hazard_ratio.isna().all()
    assert cox.note.str.contains(reason).all()
