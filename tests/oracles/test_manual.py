"""The commands in the README, in docs/ and in every --help run as written."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

ROOT = Path(__file__).parents[2]
NADIR = Path(os.environ["NADIR"]).resolve()
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def shell(script, folder):
    environment = os.environ | {"PATH": f"{NADIR.parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-euxo", "pipefail", "-c", script],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:]


def script_of(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_run_in_order_from_an_empty_folder(page, tmp_path):
    shell(script_of(page), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def examples(*command):
    """The example of this command's --help, and those of the commands under it."""
    text = subprocess.check_output([NADIR, *command, "--help"], text=True)
    text, _, example = text.partition("Example:\n")
    names = re.findall(r"^  (\S+)", text.partition("Subcommands:\n")[2], re.MULTILINE)
    # A family such as `fit` only repeats its members' examples.
    own = [] if command and names else [(" ".join(command) or "nadir", example.strip())]
    return own + [found for name in names for found in examples(*command, name)]


def write_other_formats(folder):
    visits = pd.read_csv(folder / "measurements.csv")
    visits[visits.patient == visits.patient[0]].to_csv(folder / "new_patient.csv", index=False)
    sizes = {"USUBJID": visits.patient, "PARAMCD": "SDIAM", "ADY": visits.time + 1}
    pyreadstat.write_xport(pd.DataFrame(sizes | {"AVAL": visits.value}), str(folder / "adtr.xpt"))

    series = pd.read_csv(folder / "visits.csv")
    series.assign(series="x", time=series.time / 365.25).to_csv(folder / "series.csv", index=False)
    samples = {
        "Patient": series.patient,
        "Day": series.time,
        "Type": "Longitudinal",
        "ClinicalData": "MRD 2%",
        "KMT2A-fusion detected": "Yes",
        "Leukemic Cells Detected at CR": "No",
    }
    pd.DataFrame(samples).to_excel(folder / "samples.xlsx", index=False)


@pytest.fixture(scope="module")
def users_files(tmp_path_factory):
    """Small simulated stand-ins for the files that the examples name."""
    folder = tmp_path_factory.mktemp("files")
    shell(
        """
        nadir simulate biexponential --size 40 --covariates 3 --out curve
        nadir simulate ou --size 12 --out levels
        nadir simulate cml --size 60 --out registry
        cp curve/measurements.csv curve/patients.csv .
        cp levels/measurements.csv visits.csv
        cp levels/patients.csv groups.csv
        nadir fit biexponential measurements.csv --unit g/dL --out fit
        nadir calibrate ou --simulations 20 --size 10 --shard 1/2 --out shards/1
        nadir calibrate ou --simulations 20 --size 10 --shard 2/2 --out shards/2
        """,
        folder,
    )
    write_other_formats(folder)
    return folder


# Models that share a command share its example.
EXAMPLES = {example: command for command, example in reversed(examples())}


@pytest.mark.parametrize(("example", "command"), EXAMPLES.items(), ids=list(EXAMPLES.values()))
def test_every_help_has_an_example_that_runs(example, command, users_files, tmp_path):
    assert example.startswith("nadir ")
    shutil.copytree(users_files, tmp_path, dirs_exist_ok=True)
    cohort = "registry" if command in ("impute", "forecast") else "curve"
    shutil.copytree(tmp_path / cohort, tmp_path / "cohort")
    for result in re.findall(r"--out (\S+)", example):
        shutil.rmtree(tmp_path / result, ignore_errors=True)
    shell(example, tmp_path)
