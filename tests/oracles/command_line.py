"""Runs nadir on one thread, and reads its tables."""

import os
import subprocess
from pathlib import Path

import pandas as pd

NADIR = str(Path(os.environ.get("NADIR", "build/nadir")).resolve())


def nadir(folder, command, status=(0,)):
    done = subprocess.run(
        [NADIR, *command.split(), "--threads", "1"], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode in status, done.stdout + done.stderr
    return done.stdout + done.stderr


def read(path):
    return pd.read_csv(path, dtype={"patient": str}, float_precision="round_trip")
