"""evaluate's comparators, skill, calibration, net benefit and correction, against SciPy."""

import json

import numpy as np
import pandas as pd
import pytest
from command_line import nadir, read
from scipy import optimize, special, stats

LANDMARKS = [3, 6, 9]
CYCLE = 28
SUMMARY = ["mean", "lower", "upper"]
EVERY_MODEL = "constant,linear,landmark,uncorrected,population,covariates"


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    """Studies of 5 and of 40 replicates, of the models that need no fit."""
    folder = tmp_path_factory.mktemp("scores")
    nadir(folder, "simulate biexponential --size 200 --covariates 0 --visits 25 --out cohort")
    for replicates in [5, 40]:
        nadir(
            folder,
            "evaluate cohort/measurements.csv --unit g/dL --models constant,linear,landmark "
            f"--landmarks 3,6,9 --replicates {replicates} --out study{replicates}",
        )
    return folder


def logistic_regression(x, y, weight, penalty=0):
    x = np.column_stack([np.ones(len(y)), x])
    penalties = np.r_[0, np.full(x.shape[1] - 1, penalty)]
    found = optimize.root(
        lambda b: x.T @ (weight * (y - special.expit(x @ b))) - penalties * b, np.zeros(x.shape[1])
    )
    assert found.success
    return found.x


def imwg_course(visits):
    """The confirmed nadir after each visit, and the day of progression."""
    values = visits.value.to_numpy()
    nadirs = np.minimum.accumulate(np.r_[values[0], np.maximum(values[1:], values[:-1])])
    lines = np.maximum(nadirs + 0.5, 1.25 * nadirs)
    lines = np.where(nadirs >= 5, np.minimum(lines, nadirs + 1), lines)
    high = np.r_[False, values[1:] >= lines[:-1] - 1e-9]
    confirmed = visits.time.to_numpy()[1:][high[1:] & high[:-1]]
    return visits.assign(nadir=nadirs, line=lines), confirmed[0] if len(confirmed) else np.inf


def history(course, day):
    seen = course[course.time <= day]
    level = np.log(seen[["value", "nadir", "line"]] + 0.5)
    last, before = level.iloc[-1], level.value.iloc[-2:].iloc[0]
    cycles = (seen.time.iloc[-1] - seen.time.iloc[-2:].iloc[0]) / CYCLE
    return [
        last.value,
        last.line - last.value,
        last.value - last.nadir,
        last.value - level.value.iloc[0],
        (last.value - before) / max(cycles, 0.5),
        day / CYCLE,
        (day - seen.time.iloc[-1]) / CYCLE,
    ]


def censoring_weights(exits, known):
    """1 / the Kaplan-Meier chance of being followed until then; at a tie, outcomes come first."""
    lost = stats.ecdf(stats.CensoredData.right_censored(exits + 1e-6 * ~known, known))
    return known / lost.sf.evaluate(exits)


def test_the_landmark_model_is_scipys_ridge_regression_on_the_training_patients(trial):
    courses = {
        patient: imwg_course(visits)
        for patient, visits in read(trial / "cohort/measurements.csv").groupby("patient")
    }
    test = read(trial / "study5/forecasts.csv").query("replicate == 1 and model == 'landmark'")
    training = [courses[patient] for patient in courses.keys() - set(test.patient)]
    x, y, weight = [], [], []
    for day in CYCLE * np.array(LANDMARKS):
        end = day + 6 * CYCLE
        at_risk = [(c, event) for c, event in training if min(event, c.time.iloc[-1]) > day]
        exits = np.array([min(event, course.time.iloc[-1], end) for course, event in at_risk])
        events = np.array([event <= end for _, event in at_risk])
        x += [history(course, day) for course, _ in at_risk]
        y += list(events)
        weight += list(censoring_weights(exits, events | (exits == end)))
    known = np.array(weight) > 0
    x, y, weight = (np.array(column)[known] for column in [x, y, weight])
    centre, scale = x.mean(axis=0), x.std(axis=0, ddof=1)
    coefficients = logistic_regression((x - centre) / scale, y, weight, penalty=1)

    scored = test.dropna(subset="outcome")
    new = [history(courses[row.patient][0], CYCLE * row.landmark) for row in scored.itertuples()]
    expected = special.expit(coefficients[0] + (new - centre) / scale @ coefficients[1:])
    assert len(scored) > 100 and weight.max() > 1
    assert list(scored.probability) == pytest.approx(list(expected), abs=1e-6)


def test_the_constant_model_is_the_training_rate(trial):
    keys = ["replicate", "landmark"]
    forecasts = read(trial / "study5/forecasts.csv").query("model == 'constant'").groupby(keys)
    each = read(trial / "study5/replicates.csv").query("model == 'constant'").set_index(keys)
    assert (forecasts.probability.nunique() == 1).all()
    assert list(forecasts.probability.first()) == list(each.threshold)
    assert (each.auc == 0.5).all() and each.calibration_slope.isna().all()


def brier(scored):
    return np.average((scored.probability - scored.outcome) ** 2, weights=scored.weight)


def slope(scored):
    x = special.logit(scored.probability.clip(0.001, 0.999))
    return logistic_regression(x, scored.outcome.to_numpy(), scored.weight.to_numpy())[1]


def net_benefit(scored, threshold):
    gain = scored.outcome - (1 - scored.outcome) * threshold / (1 - threshold)
    return np.average(gain * (scored.probability >= threshold), weights=scored.weight)


def each_of(scored, keys, measure):
    return scored.groupby(keys)[["probability", "outcome", "weight"]].apply(measure)


def summary(values):
    n = len(values)
    if n >= 40:
        interval = np.percentile(values, [2.5, 97.5])
    else:
        reach = stats.t.ppf([0.025, 0.975], n - 1) * values.std() * np.sqrt(1 + 1 / n)
        interval = values.mean() + reach
    return pytest.approx([values.mean(), *interval], abs=1e-6)


@pytest.mark.parametrize(("replicates", "label"), [(5, "s prediction"), (40, "percentile")])
def test_skill_slope_net_benefit_and_intervals_follow_from_the_forecasts(trial, replicates, label):
    study = trial / f"study{replicates}"
    scored = read(study / "forecasts.csv").dropna(subset="outcome")
    metrics = read(study / "metrics.csv").set_index(["landmark", "model", "metric"])[SUMMARY]
    overall = read(study / "overall.csv").query("baseline.isna()")
    overall = overall.set_index(["model", "metric"])[SUMMARY]
    curve = read(study / "decision_curve.csv").set_index(["model", "threshold"])[SUMMARY]
    briers = each_of(scored, ["landmark", "replicate", "model"], brier).unstack()
    means = briers.groupby("replicate").mean()
    for model in ["linear", "landmark"]:
        for comparator in ["constant", "landmark"]:
            skill = f"skill_{comparator}"
            at_six = 1 - briers.loc[6, model] / briers.loc[6, comparator]
            assert list(metrics.loc[6, model, skill]) == summary(at_six)
            assert list(overall.loc[model, skill]) == summary(1 - means[model] / means[comparator])
        own = scored[scored.model == model]
        pooled = each_of(own, "replicate", slope)
        assert list(overall.loc[model, "calibration_slope"]) == summary(pooled)
        at_three = each_of(own[own.landmark == 3], "replicate", slope)
        assert list(metrics.loc[3, model, "calibration_slope"]) == summary(at_three)
        for name, forecasts in [(model, own), ("everyone", own.assign(probability=1))]:
            for t in [0.01, 0.2, 0.75]:
                benefit = each_of(forecasts, "replicate", lambda part, t=t: net_benefit(part, t))
                assert list(curve.loc[name, t]) == summary(benefit)

    first = json.loads((study / "report.json").read_text())["findings"][0]
    skill = "{:.3f} ({:.3f} to {:.3f})".format(*overall.loc["landmark", "skill_constant"])
    assert first == f"Skill of landmark: {skill} against constant."
    assert f"{label} intervals over {replicates} replicates" in (study / "report.html").read_text()


def test_the_calibration_line_is_a_kernel_average_of_the_forecasts(trial):
    scored = read(trial / "study5/forecasts.csv").query("model == 'landmark'").dropna()
    u = special.logit(scored.probability.clip(0.001, 0.999)) / 1.5 + 1  # about a logit of -1.5
    weight = scored.weight * (1 - u**2).clip(lower=0) ** 2
    point = np.average(scored[["probability", "outcome"]], weights=weight, axis=0)
    drawn = read(trial / "study5/figures/calibration.csv")
    assert np.isclose(drawn[["x", "y"]], point, rtol=1e-5).all(axis=1).any()


def test_one_replicate_has_no_interval_and_published_has_no_comparators(trial, tmp_path):
    study = f"evaluate {trial}/cohort/measurements.csv --unit g/dL --replicates 1 --landmarks 6"
    assert "no intervals" in nadir(tmp_path, f"{study} --models constant,linear --out one")
    assert read(tmp_path / "one/overall.csv").lower.isna().all()
    said = nadir(tmp_path, f"{study} --published --warmup 20 --draws 10 --out paper", (3,))
    assert set(read(tmp_path / "paper/forecasts.csv").model) == {"linear", "population"}
    assert "Skill" not in said and "correction" not in said


@pytest.fixture(scope="module")
def misfit(tmp_path_factory):
    """A cohort that the biexponential curve with proportional error does not suit."""
    folder = tmp_path_factory.mktemp("misfit")
    nadir(folder, "simulate claret --size 150 --covariates 2 --visits 16 --out cohort")
    return folder


def misfit_study(misfit, folder, values, options, out):
    values.to_csv(folder / f"{out}.csv", index=False)
    said = nadir(
        folder,
        f"evaluate {out}.csv --unit g/dL --patients {misfit}/cohort/patients.csv --covariates all "
        f"--replicates 1 --landmarks 4 --error proportional --warmup 60 --draws 40 {options} "
        f"--out {out}",
        status=(0, 3),
    )
    return read(folder / out / "forecasts.csv"), said


def probabilities(forecasts, model):
    return list(forecasts.probability[forecasts.model == model])


# A horizon under 6 cycles makes the curve forecast further ahead than is scored.
@pytest.mark.parametrize("mode", ["", "--training-only --horizon 3"])
def test_a_test_patients_future_moves_no_forecast_while_the_correction_acts(misfit, tmp_path, mode):
    options = f"--models {EVERY_MODEL} {mode}"
    values = read(misfit / "cohort/measurements.csv")
    before, said = misfit_study(misfit, tmp_path, values, options, "before")
    assert "The correction acted in 1 of 1 replicate" in said
    fits = read(tmp_path / "before/fits.csv")
    assert list(fits.model) == ["population", "covariates"] and (fits.correction_weight > 0).all()
    assert probabilities(before, "population") != probabilities(before, "uncorrected")

    future = values.patient.isin(before.patient) & (values.time > 4 * CYCLE)
    values.loc[future, "value"] += 15
    values.loc[future, "time"] += 9
    values = values[~(future & values.patient.isin(before.patient[:6]))]
    after, _ = misfit_study(misfit, tmp_path, values, options, "after")
    assert list(after.probability) == list(before.probability)
    assert list(after.status) != list(before.status)


def test_uncorrected_is_population_without_the_correction_which_scores_better(misfit, tmp_path):
    values = read(misfit / "cohort/measurements.csv")
    both, _ = misfit_study(misfit, tmp_path, values, "--models uncorrected,population", "both")
    alone, _ = misfit_study(misfit, tmp_path, values, "--models uncorrected", "alone")
    off, _ = misfit_study(
        misfit, tmp_path, values, "--models population --set predict.correction=none", "off"
    )
    assert probabilities(both, "uncorrected") == list(alone.probability) == list(off.probability)
    briers = each_of(both.dropna(subset="outcome"), "model", brier)
    assert briers.population < briers.uncorrected


def test_a_study_of_more_than_one_round_of_replicates_equals_its_shards(tmp_path):
    nadir(tmp_path, "simulate biexponential --size 8 --covariates 0 --visits 12 --out cohort")
    study = (
        "evaluate cohort/measurements.csv --unit g/dL --error additive --replicates 270 "
        "--landmarks 3 --warmup 10 --draws 10 --set predict.correction=none"
    )
    nadir(tmp_path, f"{study} --out whole", (3,))
    for shard in [1, 2]:
        nadir(tmp_path, f"{study} --shard {shard}/2 --out shard{shard}", (3,))
    nadir(tmp_path, "merge shard1 shard2 --out merged", (3,))
    whole, merged = (read(tmp_path / out / "forecasts.csv") for out in ["whole", "merged"])
    assert whole.replicate.max() == 270
    pd.testing.assert_frame_equal(merged, whole, check_exact=True)
