"""nadir away from its checkout: installed, from the .deb, from the bundle, and as a library."""

import json
import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NADIR = Path(os.environ["NADIR"]).resolve()
BUILD = NADIR.parent


def run(*command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def main_job(folder, *program):
    run(*program, "simulate", "biexponential", "--size", "30", "--out", "cohort", folder=folder)
    run(*program, "fit", "biexponential", "cohort/measurements.csv", "--out", "fit", folder=folder)
    assert (folder / "fit/report.html").exists()
    record = json.loads((folder / "fit/run.json").read_text())
    assert record["converged"]
    return record


def check_installation(prefix, folder):
    main_job(folder, prefix / "bin/nadir")
    assert (prefix / "share/doc/nadir/docs/install.md").exists()
    preset = prefix / "share/nadir/configs/published/curve.toml"
    run(prefix / "bin/nadir", "check", "cohort/measurements.csv", "--config", preset, folder=folder)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    return prefix


def test_the_installed_program_runs_the_main_job(installed, tmp_path):
    check_installation(installed, tmp_path)


def test_an_outside_project_fits_a_cohort_through_find_package(installed, tmp_path):
    source = ROOT / "tests/consumer"
    run("cmake", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={installed}")
    run("cmake", "--build", tmp_path)
    means = dict(line.split() for line in run(tmp_path / "consumer").splitlines())
    assert float(means["sigma"]) == pytest.approx(0.1, rel=0.1)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs dpkg-dev")
def test_the_deb_names_its_libraries_and_runs_the_main_job(tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("nadir_*.deb")
    assert "libcsv3" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_installation(tmp_path / "root/usr", tmp_path)


def test_the_bundle_moves_anywhere_and_needs_only_glibc(tmp_path):
    output = run("cmake", "--build", BUILD, "--target", "bundle")
    archive = Path(re.search(r"Packing (.*\.tar\.xz)", output)[1])
    assert archive.stat().st_size < 64 * 2**20
    place = tmp_path / "another place"
    place.mkdir()
    run("tar", "--extract", "--file", archive, "--strip-components=1", folder=place)
    libraries = re.findall(r"(\S+)\.so\S* => (.*)", run("ldd", place / "bin/nadir"))
    outside = {name for name, path in libraries if not path.startswith(str(place))}
    assert "libc" in outside
    assert outside <= {"libc", "libm", "libdl", "libpthread", "librt"}
    check_installation(place, tmp_path)


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs qemu-user"
)
@pytest.mark.parametrize(("cpu", "expected"), [("Nehalem", "baseline"), ("Haswell", "avx2")])
def test_an_older_processor_meets_no_instruction_that_it_lacks(cpu, expected, tmp_path):
    """The linker may serve an inline function from its AVX-512 copy, so run every kernel."""
    run(NADIR, "simulate", "biexponential", "--size", "20", "--out", "c", folder=tmp_path)
    data = "c/measurements.csv --patients c/patients.csv --unit g/dL"
    short = "--chains 1 --warmup 30 --draws 10 --set sampler.max_depth=3"
    for number, command in enumerate(
        [
            f"fit biexponential {data} {short} --covariates x01,x02",
            f"fit biexponential {data} {short} --sampler nuts --precision double",
            f"fit stein-fojo {data} {short} --error combined",
            f"fit ou c/measurements.csv {short}",
            f"fit ou-latent c/measurements.csv {short}",
            f"evaluate {data} {short} --replicates 1 --landmarks 3",
            f"evaluate {data} {short} --replicates 1 --landmarks 3 --training-only",
        ]
    ):
        words = ["qemu-x86_64", "-cpu", cpu, NADIR, *command.split(), "--out", str(number)]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 3, (command, done.stderr)  # too short to converge
        record = json.loads((tmp_path / str(number) / "run.json").read_text())
        assert record["instruction_set"] == expected
