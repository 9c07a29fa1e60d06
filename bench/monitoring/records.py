"""A simulated CML cohort as patient-by-time arrays, and its imputation from the past, in NumPy."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

STEP = 90
NEIGHBOURS = 2
ROWS_PER_TERM = 5


@dataclass(frozen=True)
class Records:
    ids: np.ndarray
    value: np.ndarray  # NaN where no result stands for the grid time
    day: np.ndarray
    censored: np.ndarray
    length: np.ndarray
    adherence: np.ndarray  # patient, time, window
    covariates: np.ndarray

    @property
    def forecast_day(self) -> np.ndarray:
        return np.fmax(self.day, STEP * np.arange(self.day.shape[1]))


def cma9(times: np.ndarray, supplies: np.ndarray, dates: np.ndarray) -> np.ndarray:
    """For follow-up that ends at each date: the last window, and the one before."""
    surplus = np.concatenate([[0], np.cumsum(supplies[:-1] - np.diff(times))])
    in_hand = surplus - np.minimum.accumulate(surplus) + supplies
    ends = np.minimum(np.append(times[1:], np.inf), dates[:, None])
    windows = []
    with np.errstate(invalid="ignore", divide="ignore"):
        ratio = np.where(ends > times, np.minimum(1, in_hand / (ends - times)), 0)
        for stop in dates[:, None], dates[:, None] - STEP:
            days = np.maximum(np.minimum(ends, stop) - np.maximum(times, stop - STEP), 0)
            windows.append((days * ratio).sum(1) / days.sum(1))
    return np.stack(windows, 1)


def read_records(folder: Path) -> Records:
    """Every simulated patient has a result on day 0."""
    patients = pd.read_csv(folder / "patients.csv", index_col="patient")
    results = pd.read_csv(folder / "measurements.csv")
    results["slot"] = np.ceil(results.time / STEP - 0.5).astype(int)
    results["distance"] = (results.time - STEP * results.slot).abs()
    results = results.sort_values(["distance", "time"]).drop_duplicates(["patient", "slot"])

    def wide(column: str) -> np.ndarray:
        table = results.pivot(index="patient", columns="slot", values=column)
        return table.reindex(patients.index, columns=range(results.slot.max() + 1)).to_numpy(float)

    value = wide("value")
    records = Records(
        ids=patients.index.to_numpy(),
        value=value,
        day=wide("time"),
        censored=wide("censored") == 1,
        length=results.groupby("patient").slot.max()[patients.index].to_numpy() + 1,
        adherence=np.full((*value.shape, 2), np.nan),
        covariates=pd.get_dummies(patients, drop_first=True).to_numpy(float),
    )
    dates = records.forecast_day
    for name, rows in pd.read_csv(folder / "dispensings.csv").groupby("patient"):
        index = patients.index.get_loc(name)
        records.adherence[index] = cma9(rows.time.values, rows.days_supply.values, dates[index])
    return records


def pooled_range(counts: np.ndarray, slot: int, needed: int) -> slice:
    for reach in range(len(counts)):
        window = slice(max(slot - reach, 0), slot + reach + 1)
        if counts[window].sum() >= needed:
            break
    return window


def fill_from_past(
    observed: np.ndarray, design: np.ndarray, training: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """One imputation of every patient, by regressions drawn from the training patients."""
    known = ~np.isnan(observed)
    teaches = known & training[:, None]
    counts = teaches.sum(0)
    slots = range(len(counts))
    centre = observed[teaches].mean()
    centred = np.nan_to_num(observed - centre)
    counts[0] = 0
    size = 1 + NEIGHBOURS + design.shape[1]
    windows = [pooled_range(counts, slot, ROWS_PER_TERM * size + 2) for slot in slots]

    def terms(slot: int) -> np.ndarray:
        lags = [centred[:, max(slot - lag, 0)] for lag in range(1, NEIGHBOURS + 1)]
        return np.column_stack([np.ones(len(design)), *lags, design, centred[:, slot]])

    def gram(rows: np.ndarray) -> np.ndarray:
        return rows.T @ rows

    grams = np.array([gram(terms(slot)[teaches[:, slot] & (slot > 0)]) for slot in slots])
    for slot in [*slots[1:]] * 2:
        rows = terms(slot)
        grams[slot] = gram(rows[teaches[:, slot]])
        pooled, count = grams[windows[slot]].sum(0), counts[windows[slot]].sum()
        penalty = np.ones(size)
        penalty[: 1 + NEIGHBOURS] = 0.1 * pooled.diagonal()[: 1 + NEIGHBOURS] / count
        covariance = np.linalg.inv(pooled[:size, :size] + np.diag(penalty))
        beta = covariance @ pooled[:size, size]
        squares = pooled[size, size] - beta @ pooled[:size, size] - penalty @ beta**2
        sd = np.sqrt(squares / rng.chisquare(count - size))
        beta = beta + sd * np.linalg.cholesky(covariance) @ rng.normal(size=size)
        gaps = ~known[:, slot]
        centred[gaps, slot] = rows[gaps, :size] @ beta + sd * rng.normal(size=gaps.sum())
    return centred + centre
