"""Commands with `--device cuda` on the mock GPU of tests/gpu, against the same on the CPU."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

PROGRAM = Path(os.environ.get("NADIR", "build/nadir")).with_name("nadir_mock_gpu")
CURVE = "curve/measurements.csv --patients curve/patients.csv --unit g/dL"
SERIES = "series/measurements.csv --patients series/patients.csv"
STUDY = f"evaluate {CURVE} --covariates all --replicates 3 --landmarks 3,9 --warmup 40 --draws 30"

pytestmark = pytest.mark.skipif(not PROGRAM.exists(), reason="needs a build with CUDA")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mock_gpu")


@pytest.fixture(scope="module")
def nadir(folder):
    def run(words, out, statuses=(0, 3), **card):
        done = subprocess.run(
            [PROGRAM, *words.split(), "--out", out],
            cwd=folder,
            env=os.environ | {f"NADIR_MOCK_GPU_{name}": str(value) for name, value in card.items()},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode in statuses, done.stderr
        return done

    run("simulate biexponential --size 35", "curve")
    run("simulate ou --size 35", "series")
    return run


@pytest.mark.parametrize(
    "fit",
    [
        f"biexponential {CURVE} --covariates all --draws 300",
        f"stein-fojo {CURVE} --precision double --draws 300",
        f"stein-fojo {CURVE} --sampler nuts --draws 150",
        f"ou {SERIES} --draws 300",
        f"ou-latent {SERIES} --draws 300",
    ],
)
def test_a_fit_has_the_posterior_that_it_has_on_the_cpu(nadir, folder, fit):
    nadir(f"fit {fit} --device cuda --force", "gpu")
    nadir(f"fit {fit} --device cpu --force --seed 2", "cpu")
    assert "cuda" in json.loads((folder / "gpu/run.json").read_text()).values()
    gpu, cpu = (pd.read_csv(folder / name / "summary.csv") for name in ("gpu", "cpu"))
    z = (gpu["mean"] - cpu["mean"]) / np.hypot(gpu["mcse_mean"], cpu["mcse_mean"])
    # In a small cohort the errors are strongly correlated, so their mean square says little.
    assert z.abs().max(skipna=False) < 4.5
    assert gpu["ess_bulk"].median() > 0.5 * cpu["ess_bulk"].median()


def test_new_patients_share_one_copy_of_the_population(nadir, folder):
    nadir(f"fit biexponential {CURVE} --covariates all --device cpu", "model")
    for device in ("cuda", "cpu"):
        nadir(f"predict model {CURVE} --landmark 4 --device {device}", f"predict_{device}")
    gpu, cpu = (pd.read_csv(folder / f"predict_{name}/forecasts.csv") for name in ("cuda", "cpu"))
    assert gpu["probability"].std() > 0.05
    assert (gpu["probability"] - cpu["probability"]).abs().max() < 0.06


@pytest.fixture(scope="module")
def forecasts(nadir, folder):
    nadir(f"{STUDY} --device cuda --threads 1", "study")
    return (folder / "study/forecasts.csv").read_text()


@pytest.mark.parametrize(("threads", "megabytes"), [(5, 1024), (1, 8), (2, 12)])
def test_a_batch_is_the_same_on_any_threads_and_when_split(
    nadir, folder, forecasts, threads, megabytes
):
    nadir(f"{STUDY} --device cuda --threads {threads} --force", "split", MB=megabytes)
    assert (folder / "split/forecasts.csv").read_text() == forecasts


def test_a_fit_too_large_for_the_card_is_refused_in_plain_words(nadir):
    done = nadir(f"fit biexponential {CURVE} --device cuda", "large", statuses=(1,), MB=1)
    assert "the GPU could not hold the batch: out of memory. --device cpu" in done.stderr


def test_replicates_finished_before_a_failure_are_kept(nadir, folder, forecasts):
    study = f"{STUDY} --device cuda --threads 1"
    done = nadir(study, "broken", statuses=(1,), MB=4, LAUNCHES=110)
    assert "the GPU could not finish a kernel" in done.stderr
    # The same number of launches is enough only because the first replicates are not made again.
    nadir(f"{study} --resume", "broken", MB=4, LAUNCHES=110)
    assert (folder / "broken/forecasts.csv").read_text() == forecasts
