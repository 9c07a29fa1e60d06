"""The default `nadir forecast` study in NumPy, XGBoost and JAX: in_python COHORT FOLDS OUT.

It writes the same forecasts and scores, but draws no report and trains no final forecaster.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr

from bench.monitoring.learners import boosted_trees, recurrent_network
from bench.monitoring.records import STEP, Records, fill_from_past, read_records

IMPUTATIONS, GROUPS, RIDGE, THRESHOLD = 10, 5, 10, 0.1
LAGS = {"full": (2, 1, 0), "skip-previous": (2, 0), "skip-latest": (2, 1)}
SCORES = np.linspace(-3.2, 3.2, 33)


@dataclass(frozen=True)
class Origins:
    """The grid times with a result, from which one input set can forecast."""

    patient: np.ndarray
    slot: np.ndarray
    last: np.ndarray  # the slot of the latest result that the inputs may see
    lags: tuple[int, ...]

    def ahead(self, values: np.ndarray) -> np.ndarray:
        longer = np.pad(values.astype(float), [(0, 0), (0, 2)], constant_values=np.nan)
        return longer[self.patient[:, None], self.slot[:, None] + [1, 2]]


def find_origins(records: Records, lags: tuple[int, ...]) -> Origins:
    known = ~np.isnan(records.value)
    latest = np.maximum.accumulate(known * np.arange(known.shape[1]), axis=1)
    patient, slot = np.nonzero(known & (np.arange(known.shape[1]) >= lags[-1]))
    return Origins(patient, slot, latest[patient, slot - lags[-1]], lags)


def inputs_at(records: Records, at: Origins, values: np.ndarray, design: np.ndarray) -> np.ndarray:
    anchor = values[at.patient, at.last]
    columns = [
        anchor,
        np.log1p(at.slot),
        records.censored[at.patient, at.last],
        STEP * at.slot - records.day[at.patient, at.last],
        records.adherence[at.patient, at.slot],
        design[at.patient],
    ]
    for lag in at.lags:
        followed = at.slot >= lag
        columns.append(np.where(followed, values[at.patient, at.slot - lag] - anchor, 0))
        columns.append(followed & ~np.isnan(records.value[at.patient, at.slot - lag]))
    return np.column_stack(columns)


def member_forecasts(
    inputs: np.ndarray,
    targets: np.ndarray,
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    steps: int,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Learns from the fitted and the held-out rows; forecasts the wanted ones."""
    fitted, held_out, wanted = rows
    anchor = inputs[:, :1]
    sd = np.nanstd(inputs[fitted], axis=0)
    scaled = (inputs - np.nanmean(inputs[fitted], axis=0)) / np.where(sd > 0, sd, np.inf)
    scaled = np.clip(np.nan_to_num(scaled), -6, 6)
    terms = np.column_stack([scaled, np.ones(len(scaled))])
    linear, spread = np.empty_like(targets), np.empty(2)
    for horizon, target in enumerate(targets.T):
        use = fitted & ~np.isnan(target)
        x, y = terms[use], (target - anchor[:, 0])[use]
        beta = np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ y)
        linear[:, horizon] = anchor[:, 0] + terms @ beta
        spread[horizon] = np.std(y - x @ beta)
    scaled = scaled.astype(np.float32)
    remainder = ((targets - linear) / spread).astype(np.float32)
    lesson = (scaled[fitted], remainder[fitted]), (scaled[held_out], remainder[held_out])
    return {
        "xgboost": linear[wanted] + spread * boosted_trees(*lesson, scaled[wanted]),
        "rnn": linear[wanted] + spread * recurrent_network(*lesson, scaled[wanted], steps, rng),
        "last-value": np.repeat(anchor[wanted], 2, axis=1),
    }


def pool(members: np.ndarray, residuals: np.ndarray, threshold: float) -> np.ndarray:
    """The forecast, its interval and its chance of exceeding, from errors at a similar level."""
    residuals = residuals[~np.isnan(residuals[:, 1])]
    bands = np.array_split(residuals[residuals[:, 0].argsort()], min(len(residuals) // 200, 10))
    levels = [np.median(band[:, 0]) for band in bands]
    knots = np.array([np.quantile(band[:, 1], ndtr(SCORES), method="weibull") for band in bands])
    value = members.mean(0)
    within = np.interp(value, levels, [band[:, 1].var() for band in bands])
    widening = np.sqrt(1 + (1 + 1 / len(members)) * members.var(0, ddof=1) / within)
    quantiles = value + widening * np.array([np.interp(value, levels, knot) for knot in knots.T])
    above = np.clip((quantiles <= threshold).sum(0), 1, len(SCORES) - 1)
    low, high = np.take_along_axis(quantiles, np.array([above - 1, above]), 0)
    score = SCORES[above - 1] + 0.2 * (threshold - low) / np.maximum(high - low, 1e-9)
    lower, upper = 0.8 * quantiles[[6, 26]] + 0.2 * quantiles[[7, 25]]  # at -1.96 and 1.96
    return np.array([value, lower, upper, ndtr(-score)])


def run_fold(records: Records, test: np.ndarray, rng: np.random.Generator) -> list[pd.DataFrame]:
    baseline = np.median(records.value[~test, 0])
    observed = np.log10(records.value / baseline)
    covariates = records.covariates
    design = (covariates - covariates[~test].mean(0)) / covariates[~test].std(0)
    completed = [fill_from_past(observed, design, ~test, rng) for _ in range(IMPUTATIONS)]
    group = np.full(len(test), -1)
    group[rng.permutation(np.flatnonzero(~test))] = np.arange(np.sum(~test)) % GROUPS
    tables = []
    for name, lags in LAGS.items():
        at = find_origins(records, lags)
        targets = at.ahead(observed)
        tested = test[at.patient]
        teaches = ~tested & ~np.isnan(targets).all(1)
        members, residuals = defaultdict(list), defaultdict(list)
        for index, values in enumerate(completed):
            held = teaches & (group[at.patient] == index % GROUPS)
            wanted = tested | (held & (index < GROUPS))
            inputs = inputs_at(records, at, values, design)
            rows = teaches & ~held, held, wanted
            for model, levels in member_forecasts(inputs, targets, rows, len(lags), rng).items():
                members[model].append(levels[tested[wanted]])
                pairs = np.stack([levels, targets[wanted] - levels], axis=2)
                residuals[model].append(pairs[~tested[wanted]])
        for model, horizon in ((model, horizon) for model in members for horizon in range(2)):
            each = np.array(members[model])[:, :, horizon]
            errors = np.concatenate(residuals[model])[:, horizon]
            pooled = pool(each, errors, np.log10(THRESHOLD / baseline))
            columns = {
                "patient": records.ids[at.patient[tested]],
                "model": model,
                "inputs": name,
                "horizon": horizon + 1,
                "forecast_time": records.forecast_day[at.patient, at.slot][tested],
                "time": STEP * (at.slot[tested] + horizon + 1),
                **dict(
                    zip(["forecast", "lower", "upper"], baseline * 10 ** pooled[:3], strict=True)
                ),
                "probability": pooled[3],
                "observed": at.ahead(records.value)[tested, horizon],
                "censored": at.ahead(records.censored)[tested, horizon] == 1,
                **{f"square{i}": (f - targets[tested, horizon]) ** 2 for i, f in enumerate(each)},
            }
            tables.append(pd.DataFrame(columns))
    return tables


def score(rows: pd.DataFrame) -> pd.Series:
    """Rubin's rules on the patient-clustered mean squared error."""
    squares = rows.filter(like="square")
    means = squares.mean()
    sums = (squares - means).groupby(rows.patient).sum()
    within = (sums**2).sum() / len(rows) ** 2 * len(sums) / (len(sums) - 1)
    rmse = np.sqrt(means.mean())
    se = np.sqrt(within.mean() + (1 + 1 / IMPUTATIONS) * means.var()) / (2 * rmse)
    coverage = rows.observed.between(rows.lower, rows.upper).mean()
    return pd.Series({"rmse": rmse, "se": se, "n": len(rows), "coverage": coverage})


def main(cohort: Path, folds_file: Path, out: Path) -> None:
    records = read_records(cohort)
    folds = pd.read_csv(folds_file, index_col="patient").fold[records.ids].to_numpy()
    rng = np.random.default_rng(1)
    rows = pd.concat(
        [table for fold in np.unique(folds) for table in run_fold(records, folds == fold, rng)],
        ignore_index=True,
    )
    out.mkdir(exist_ok=True)
    rows.loc[:, :"censored"].to_csv(out / "forecasts.csv", index=False)  # type: ignore[misc]
    scored = rows[rows.observed.notna() & ~rows.censored]
    by_task = scored.groupby(["model", "inputs", "horizon"])
    by_task.apply(score, include_groups=False).to_csv(out / "scores.csv")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
