"""evaluate and predict through the command line, against scikit-learn, lifelines and each other."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import nadir, read
from lifelines import KaplanMeierFitter
from sklearn import metrics

SHARED = Path(os.environ.get("NADIR_SHARED", "../shared")).resolve() / "data"
SHORT = "--replicates 1 --landmarks 6 --warmup 100 --draws 100"
EFFECTS = ["rho_s", "rho_r", "pi_r", "m0"]
ERROR = ["error", "tails", "zero_limit", "false_zeros"]


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    folder = tmp_path_factory.mktemp("relapse")
    nadir(folder, "simulate biexponential --size 60 --covariates 3 --visits 25 --out cohort")
    for name in ["measurements.csv", "patients.csv"]:
        shutil.copy(folder / "cohort" / name, folder)
    return folder


def sklearn_metrics(scored, threshold):
    y, p, weight = scored.outcome, scored.probability, {"sample_weight": scored.weight}
    called = (p >= threshold).astype(float)
    return {
        "auc": metrics.roc_auc_score(y, p, **weight),
        "brier": metrics.brier_score_loss(y, p, **weight),
        "calibration": np.average(p - y, weights=scored.weight),
        "accuracy": metrics.accuracy_score(y, called, **weight),
        "f1": metrics.f1_score(y, called, **weight),
        "precision": metrics.precision_score(y, called, zero_division=np.nan, **weight),
        "sensitivity": metrics.recall_score(y, called, **weight),
        "specificity": metrics.recall_score(y, called, pos_label=0, **weight),
    }


def first_rise(visits, rise, ratio):
    """When one value is first high, or else the last visit."""
    values = visits.value.where(visits.get("censored", 0 * visits.value) == 0, 0)
    nadirs = values.cummin().shift()
    high = values >= np.maximum(nadirs + rise, nadirs * ratio) - 1e-9
    return (visits.time[high].iloc[0], True) if high.any() else (visits.time.iloc[-1], False)


@pytest.mark.parametrize(
    ("name", "cycle", "rise", "ratio", "options"),
    [
        ("colorectal", 28, 0.5, 1.2, "--rule recist --unit cm"),
        ("pbc", 200, 0, 2, "--rule custom --cycle 200 --set progression.custom.ratio=2"),
    ],
)
def test_metrics_match_scikit_learn_and_weights_match_lifelines(
    tmp_path, name, cycle, rise, ratio, options
):
    data = SHARED / name / "measurements.csv"
    if not data.exists():
        pytest.skip("set NADIR_SHARED to the folder with data/")
    # So few draws give many tied forecasts.
    nadir(
        tmp_path,
        f"evaluate {data} {options} --set progression.custom.high_values=1 --replicates 3 "
        "--landmarks 3,6 --warmup 50 --draws 10 --set evaluate.percentiles_from=2 --out study",
        status=(3,),
    )
    ends = {
        patient: first_rise(visits, rise, ratio)
        for patient, visits in read(data).groupby("patient")
    }
    keys = ["replicate", "landmark", "model"]
    each = read(tmp_path / "study/replicates.csv").set_index(keys)
    for key, test in read(tmp_path / "study/forecasts.csv").groupby(keys):
        row = each.loc[key]
        for metric, value in sklearn_metrics(test[test.outcome.notna()], row.threshold).items():
            assert row[metric] == pytest.approx(value, abs=1e-12, nan_ok=True), (key, metric)
        at_risk = [ends[patient] for patient in test.patient if ends[patient][0] > cycle * key[1]]
        free = KaplanMeierFitter().fit(*zip(*at_risk, strict=True)).predict(cycle * (key[1] + 6))
        assert row.observed == pytest.approx(1 - free, abs=1e-12)

    summary = read(tmp_path / "study/metrics.csv").set_index(["landmark", "model", "metric"])
    paired = read(tmp_path / "study/differences.csv")
    paired = paired.set_index(["landmark", "model", "baseline", "metric"])
    auc = each.auc.xs(3, level="landmark").unstack()
    for found, values in [
        (summary.loc[3, "population", "auc"], auc.population),
        (paired.loc[3, "population", "linear", "auc"], auc.population - auc.linear),
    ]:
        expected = [values.mean(), *np.percentile(values, [2.5, 97.5])]
        assert list(found[["mean", "lower", "upper"]]) == pytest.approx(expected)


@pytest.mark.parametrize("mode", ["", "--training-only"])
def test_a_test_patients_future_leaves_the_error_and_forecasts_bit_identical(trial, tmp_path, mode):
    values = read(trial / "measurements.csv")
    labs = values.rename(columns={"value": "albumin"})
    labs["albumin"] = np.random.default_rng(1).normal(40, 4, len(labs))

    def study(out):
        values.to_csv(tmp_path / "values.csv", index=False)
        labs.to_csv(tmp_path / "labs.csv", index=False)
        nadir(
            tmp_path,
            f"evaluate values.csv --unit g/dL --patients {trial}/patients.csv --covariates all "
            f"--labs labs.csv --lab-series albumin {SHORT} {mode} --out {out}",
            status=(0, 3),
        )
        return read(tmp_path / out / "forecasts.csv")

    before = study("before")
    future = values.patient.isin(before.patient) & (values.time > 168)
    values.loc[future, "value"] += 150  # enough to sway a choice of error model
    values.loc[future, "time"] += 9
    labs.loc[future, "albumin"] *= 3
    values = values[~(future & values.patient.isin(before.patient[:6]))]
    after = study("after")
    assert set(before.model) == {"constant", "linear", "landmark", "population", "covariates"}
    assert list(after.probability) == list(before.probability)
    assert list(after.status) != list(before.status)

    chosen, again = (read(tmp_path / out / "fits.csv")[ERROR] for out in ["before", "after"])
    pd.testing.assert_frame_equal(again, chosen)
    nadir(tmp_path, "fit biexponential values.csv --unit g/dL --draws 10 --out whole", (3,))
    swayed = json.loads((tmp_path / "whole/run.json").read_text())
    assert [swayed[part] for part in ERROR] != list(chosen.iloc[0])


@pytest.mark.parametrize("preset", ["", "--published"])
def test_grams_per_litre_and_per_decilitre_give_the_same_study(trial, tmp_path, preset):
    values = read(trial / "measurements.csv")
    values.assign(value=(10 * values.value).round(1)).to_csv(tmp_path / "litre.csv", index=False)
    for data, unit, out in [(trial / "measurements.csv", "g/dL", "a"), ("litre.csv", "g/L", "b")]:
        nadir(tmp_path, f"evaluate {data} --unit {unit} {SHORT} {preset} --out {out}", (0, 3))
    assert (tmp_path / "a/forecasts.csv").read_text() == (tmp_path / "b/forecasts.csv").read_text()


def test_merged_shards_equal_the_whole_study(trial, tmp_path):
    study = f"evaluate {trial}/measurements.csv --unit g/dL {SHORT}".replace("s 1 ", "s 3 ")
    nadir(tmp_path, f"{study} --out whole", (0, 3))
    for shard in [1, 2]:
        nadir(tmp_path, f"{study} --shard {shard}/2 --out shard{shard}", (0, 3))
    nadir(tmp_path, "merge shard2 shard1 --out merged", (0, 3))
    tables = list((tmp_path / "whole").glob("*.csv"))
    assert len(tables) >= 9
    for table in tables:
        assert (tmp_path / "merged" / table.name).read_text() == table.read_text(), table.name


def test_three_patients_and_empty_landmarks_give_missing_values_with_reasons(tmp_path):
    rows = [f"{name},{28 * k},{3 - k / 9}" for name in ["1", "007", "A-3"] for k in range(9)]
    (tmp_path / "three.csv").write_text("\n".join(["patient,time,value", *rows]))
    nadir(
        tmp_path,
        "evaluate three.csv --unit g/dL --replicates 8 --landmarks 1,4,12 --draws 50 --out study",
        status=(0, 3),
    )
    found = read(tmp_path / "study/metrics.csv")
    auc = found[(found.metric == "auc") & (found.model == "population")]
    assert auc["mean"].isna().all() and (auc.missing == 8).all() and auc.few_events.all()
    reasons = ["no events", "no one followed through", "no one at risk"]
    assert all(reason in text for reason, text in zip(reasons, auc.reason, strict=True))
    assert found[found["mean"].isna()].reason.notna().all()


def test_forecasts_of_a_simulated_cohort_are_calibrated_and_beat_linear(tmp_path):
    nadir(tmp_path, "simulate biexponential --size 1200 --covariates 0 --visits 20 --out cohort")
    nadir(
        tmp_path,
        "evaluate cohort/measurements.csv --unit g/dL --replicates 1 --landmarks 5 --out study",
    )
    found = read(tmp_path / "study/replicates.csv").set_index("model")
    assert found.auc.population > found.auc.linear
    assert found.brier.population < found.brier.linear
    scored = read(tmp_path / "study/forecasts.csv").query("model == 'population'").dropna()
    for _, part in scored.groupby(scored.probability > 0.3):
        p, weight = part.probability, part.weight
        error = np.sqrt((weight**2 * p * (1 - p)).sum())
        assert abs((weight * (part.outcome - p)).sum()) < 3 * error


@pytest.fixture(scope="module")
def fitted(trial):
    """A fit of all but four patients, whose first five cycles are in new.csv."""
    values = read(trial / "measurements.csv")
    new = values.patient.isin(["P001", "P002", "P003", "P004"])
    values[~new].to_csv(trial / "old.csv", index=False)
    values[new & (values.time <= 140)].to_csv(trial / "new.csv", index=False)
    nadir(trial, "fit biexponential old.csv --unit g/dL --out fit")
    nadir(trial, "predict fit new.csv --unit g/dL --out forecast")
    return trial


@pytest.mark.parametrize("options", ["", "--covariates all", "--published"])
def test_predict_agrees_with_a_joint_refit(fitted, tmp_path, options):
    one = read(fitted / "new.csv").query("patient == 'P002'")
    one.to_csv(tmp_path / "one.csv", index=False)
    pd.concat([read(fitted / "old.csv"), one]).to_csv(tmp_path / "joint.csv", index=False)
    given = f"--unit g/dL --patients {fitted}/patients.csv"
    nadir(tmp_path, f"fit biexponential {fitted}/old.csv {given} {options} --out old")
    nadir(tmp_path, f"fit biexponential joint.csv {given} {options} --out joint")
    nadir(tmp_path, f"predict old one.csv {given} --out new")
    new = read(tmp_path / "new/summary.csv").set_index("variable")
    joint = read(tmp_path / "joint/summary.csv").set_index("variable").loc[new.index]
    assert list(new.index) == [f"{effect}[P002]" for effect in EFFECTS]
    z = (new["mean"] - joint["mean"]) / np.hypot(new.mcse_mean, joint.mcse_mean)
    assert z.abs().max() < 4.5


def test_predict_needs_only_a_model_file_that_names_no_patient(fitted, tmp_path):
    (tmp_path / "export").mkdir()
    shutil.copy(fitted / "fit/model.nc", tmp_path / "export")
    saved = (tmp_path / "export/model.nc").read_bytes()
    assert not any(name.encode() in saved for name in read(fitted / "old.csv").patient.unique())

    # Neither the unit, the id nor the other patients in the file may change a forecast.
    alone = read(fitted / "new.csv").query("patient == 'P003'")
    alone = alone.assign(patient="<script>", value=(10 * alone.value).round(1))
    alone.to_csv(tmp_path / "alone.csv", index=False)
    nadir(tmp_path, "predict export alone.csv --unit g/L --out forecast")
    found = read(tmp_path / "forecast/forecasts.csv").iloc[0]
    among = read(fitted / "forecast/forecasts.csv").set_index("patient").loc["P003"]
    assert found.probability == among.probability
    assert found.nadir == pytest.approx(10 * among.nadir)
    assert found.probability_1 <= found.probability_3 <= found.probability_6 == found.probability
    assert "Patient &lt;script" in (tmp_path / "forecast/report.html").read_text()


def test_predict_refuses_values_in_an_undeclared_other_unit(fitted, tmp_path):
    values = read(fitted / "new.csv")
    values.assign(value=10 * values.value).to_csv(tmp_path / "litre.csv", index=False)
    assert "--unit" in nadir(tmp_path, f"predict {fitted}/fit litre.csv --out forecast", (2,))
    assert not (tmp_path / "forecast").exists()


@pytest.mark.parametrize("preset", ["", "--published"])
def test_patients_with_no_value_by_the_landmark_are_listed_and_not_scored(trial, tmp_path, preset):
    values = read(trial / "measurements.csv")
    late = values.patient.unique()[::3]
    values.loc[values.patient.isin(late), "time"] += 200
    values.to_csv(tmp_path / "late.csv", index=False)
    nadir(tmp_path, f"evaluate late.csv --unit g/dL {SHORT} {preset} --out study", (0, 3))
    found = read(tmp_path / "study/forecasts.csv").query("model == 'population'")
    is_late = found.patient.isin(late)
    assert set(found.status[is_late]) == {"no-value"} and found.outcome[is_late].isna().all()
    assert list(found.probability.isna()) == list(is_late & bool(preset))


def test_predict_marks_a_stale_history_and_refuses_days_typed_as_cycles(fitted, tmp_path):
    command = f"predict {fitted}/fit {fitted}/new.csv --out forecast --landmark"
    assert "cycles of 28 days" in nadir(tmp_path, f"{command} 140", (2,))
    nadir(tmp_path, f"{command} 15")
    assert read(tmp_path / "forecast/forecasts.csv").caution.str.contains("days old").all()


def test_more_covariates_than_patients_converge_and_do_no_harm(tmp_path):
    nadir(tmp_path, "simulate biexponential --size 40 --covariates 44 --out cohort")
    files = "cohort/measurements.csv --patients cohort/patients.csv --covariates all --unit g/dL"
    said = nadir(tmp_path, f"evaluate {files} --replicates 3 --landmarks 3,9 --out study")
    assert "trains on each patient of a bootstrap sample once" in said
    assert read(tmp_path / "study/fits.csv").converged.all()
    forecasts = read(tmp_path / "study/forecasts.csv").dropna(subset="outcome")
    brier = ((forecasts.probability - forecasts.outcome) ** 2).groupby(forecasts.model).mean()
    assert brier["covariates"] < 1.1 * brier["population"]
