"""What release 0.1.1 stored still opens, and gives what 0.1.1 gave: see tests/stored."""

import hashlib
import io
import json
import os
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ARCHIVE = Path(__file__).parents[1] / "stored/0.1.1/results.tar.xz"
NADIR = Path(os.environ["NADIR"]).resolve()
NEW_MYELOMA = "new-myeloma/measurements.csv --patients new-myeloma/patients.csv --unit g/dL"
LONG_RUNS = {
    "evaluate": "evaluate myeloma/measurements.csv --patients myeloma/patients.csv --unit g/dL"
    " --covariates x01,x02 --replicates 4 --landmarks 4,8",
    "calibrate": "calibrate biexponential --simulations 8 --size 8 --visits 8",
    "calibrate-ou": "calibrate ou --simulations 8 --size 6",
}


@pytest.fixture
def stored(tmp_path: Path) -> Path:
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def nadir(folder: Path, command: str, statuses: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run([NADIR, *command.split()], cwd=folder, capture_output=True, text=True)
    assert done.returncode in statuses, done.stderr
    return done.stderr


def tables(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text() for file in folder.glob("*.csv")}


@pytest.mark.parametrize("fit", ["covariates", "stein-fojo", "lognormal", "published"])
def test_a_curve_fit_forecasts_the_same_within_monte_carlo_error(stored: Path, fit: str) -> None:
    nadir(stored, f"predict {fit} {NEW_MYELOMA} --set predict.max_mcse=0.004 --out new")
    folders = [stored / f"{fit}-forecast", stored / "new"]
    old, new = (pd.read_csv(folder / "forecasts.csv") for folder in folders)
    exact = ["patient", "from_day", "status", "nadir", "high_from", "converged"]
    pd.testing.assert_frame_equal(new[exact], old[exact])
    # The error of the risk at the horizon bounds those of the smaller risks before it.
    for risk in ["probability", "probability_1", "probability_3"]:
        assert (abs(new[risk] - old[risk]) <= 5 * np.hypot(new.mcse, old.mcse)).all(), risk

    old, new = (pd.read_csv(folder / "summary.csv", index_col=0) for folder in folders)
    new = new.loc[old.index]
    errors = abs(new["mean"] - old["mean"]) / np.hypot(new.mcse_mean, old.mcse_mean)
    assert errors.max() < 5, errors.idxmax()


def test_a_fit_that_had_not_converged_still_says_so(stored: Path) -> None:
    message = nadir(stored, f"predict unconverged {NEW_MYELOMA} --out new", (3,))
    assert "The saved fit had not converged" in message


def test_an_ou_fit_is_recognised_as_one_that_cannot_forecast(stored: Path) -> None:
    assert "a fit of an OU model" in nadir(stored, f"predict ou {NEW_MYELOMA} --out new", (2,))


def test_a_forecaster_forecasts_the_same(stored: Path) -> None:
    nadir(
        stored,
        "predict forecaster new-cml/measurements.csv --patients new-cml/patients.csv"
        " --dispensings new-cml/dispensings.csv --unit % --out new",
    )
    old, new = (pd.read_csv(stored / f"{f}/forecasts.csv") for f in ["forecaster-forecast", "new"])
    pd.testing.assert_frame_equal(new, old, rtol=1e-5)


def test_every_report_is_drawn_again_with_the_same_numbers(stored: Path) -> None:
    for report in stored.glob("*/report.json"):
        nadir(stored, f"report {report.parent.name}")
    for checksum, name in map(str.split, (stored / "drawn.sha256").read_text().splitlines()):
        drawn = (stored / name).read_bytes()
        assert not name.endswith(".csv") or hashlib.sha256(drawn).hexdigest() == checksum, name


def cells(text: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


def check_what_a_study_had(new: dict[str, str], old: dict[str, str]) -> None:
    """Digit for digit, but for intervals, which were percentiles of however few replicates."""
    assert new.keys() == old.keys() | {"decision_curve.csv"}
    for name, text in old.items():
        had, has = cells(text), cells(new[name])
        assert list(has.columns[: len(had.columns)]) == list(had.columns), name
        if "metric" in has:
            has = has[has.metric != "calibration_slope"].reset_index(drop=True)
        same = had.columns.difference(["lower", "upper"])
        pd.testing.assert_frame_equal(has[same], had[same], obj=name)
    # 0.1.1 had only these errors and no correction, and no columns to say so.
    added = cells(new["fits.csv"])[["tails", "zero_limit", "false_zeros", "correction_weight"]]
    assert (added == ["normal", "0", "false", "0"]).all(axis=None)


@pytest.mark.parametrize("run", LONG_RUNS)
def test_shards_merge_into_the_same_tables(stored: Path, run: str) -> None:
    nadir(stored, f"merge {run}-2 {run}-1 --out new")
    new, old = tables(stored / "new"), tables(stored / f"{run}-merged")
    if run == "evaluate":
        check_what_a_study_had(new, old)
    else:
        assert new == old


@pytest.mark.parametrize("run", LONG_RUNS)
def test_an_interrupted_run_keeps_its_units_and_finishes(stored: Path, run: str) -> None:
    # A run resumes only on its own instruction set, which this machine need not have.
    nadir(stored, "calibrate ou --simulations 1 --size 2 --device cpu --out here", (0, 3))
    here = json.loads((stored / "here/run.json").read_text())["instruction_set"]
    checkpoint = stored / f"{run}-interrupted/nadir-unfinished/checkpoint/run.json"
    checkpoint.write_text(
        json.dumps(json.loads(checkpoint.read_text()) | {"instruction_set": here})
    )

    nadir(stored, f"{LONG_RUNS[run]} --device cpu --resume --out {run}-interrupted", (0, 3))
    record = json.loads((stored / f"{run}-interrupted/run.json").read_text())
    assert 0 < record["resumed_units"] < record["units"]
    folders = [stored / f"{run}-merged", stored / f"{run}-interrupted"]
    added = {"decision_curve.csv"} if run == "evaluate" else set()
    assert tables(folders[0]).keys() | added == tables(folders[1]).keys()
    name, unit = ("forecasts", "replicate") if run == "evaluate" else ("ranks", "simulation")
    old, new = (pd.read_csv(folder / f"{name}.csv") for folder in folders)
    assert set(new[unit]) == set(old[unit])
    if run == "evaluate":
        assert list(new.model) == list(old.model)
    first = old[unit].min()
    pd.testing.assert_frame_equal(new[new[unit] == first], old[old[unit] == first])
