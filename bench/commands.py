"""Times every command, start to finish, on a simulated input and on one ten times as large."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from bench.measure import Cost, figure, markdown_table, measure

# Ten times the input may cost at most this many times the time or the memory.
LARGEST_RATIO = 12

CURVE = "curve/measurements.csv --patients curve/patients.csv"
SERIES = "series/measurements.csv --patients series/patients.csv"
CML = "cml/measurements.csv --patients cml/patients.csv --covariates age,sex"
STUDY = "--replicates 1 --landmarks 3,9 --draws 250"
CALIBRATE = "calibrate biexponential --size 50 --simulations {simulations}"

# In order, since some read what others wrote. The number of draws is the same at both sizes.
COMMANDS = {
    "simulate biexponential": "simulate biexponential --size {trial} --out curve",
    "simulate ou": "simulate ou --size {series} --out series",
    "simulate cml": "simulate cml --size {registry} --out cml",
    "check": f"check {CURVE}",
    "annotate": "annotate samples.csv --out annotated",
    "fit biexponential": f"fit biexponential {CURVE} --unit g/dL --draws 500 --out fit",
    "... --covariates all": f"fit biexponential {CURVE} --covariates all --draws 500 --out shrunk",
    "... --sampler nuts": f"fit biexponential {CURVE} --sampler nuts --draws 100 --out nuts",
    "fit stein-fojo": f"fit stein-fojo {CURVE} --draws 500 --out stein",
    "fit ou": f"fit ou {SERIES} --draws 500 --out ou",
    "fit ou-latent": f"fit ou-latent {SERIES} --draws 500 --out latent",
    "report": "report fit",
    "predict": "predict fit curve/measurements.csv --unit g/dL --landmark 6 --out forecast",
    "evaluate": f"evaluate {CURVE} --unit g/dL {STUDY} --out study",
    "survival": f"survival {CURVE} --unit g/dL --covariates all --draws 500 --out survival",
    "calibrate": f"{CALIBRATE} --shard 1/1 --out shard",
    "merge": "merge shard --out merged",
    "recover ou": "recover ou series/measurements.csv --simulations {simulations} --out recovery",
    "impute": f"impute {CML} --out imputed",
    "forecast": f"forecast {CML} --dispensings cml/dispensings.csv --out scores",
}
USUAL_SIZES = {"trial": 229, "series": 50, "registry": 510, "simulations": 20}


def write_annotations(file: Path, patients: int, seed: int) -> None:
    chance = random.Random(seed)
    lines = ["Patient,Day,Type,ClinicalData,KMT2A-fusion detected,Leukemic Cells Detected at CR"]
    for patient in range(patients):
        lines.append(f"P{patient},0,Diagnosis,-,Yes,No")
        for day in sorted(chance.sample(range(1, 700), 5)):
            lines.append(f"P{patient},{day},Longitudinal,MRD {chance.uniform(0, 9):.2f}%,No,No")
    file.write_text("\n".join(lines) + "\n")


def time_commands(nadir: Path, factor: int, seed: int) -> dict[str, Cost]:
    sizes = {name: size * factor for name, size in USUAL_SIZES.items()}
    costs = {}
    with tempfile.TemporaryDirectory() as folder:
        write_annotations(Path(folder) / "samples.csv", sizes["series"], seed)
        for name, command in COMMANDS.items():
            words = f"{command.format(**sizes)} --seed {seed} --threads 1".split()
            costs[name] = measure([nadir, *words], Path(folder))
            # A fixed number of draws need not converge, which is status 3.
            if costs[name].status not in (0, 3):
                sys.exit(f"nadir {' '.join(words)}\n{costs[name].output}")
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.commands", description=__doc__)
    parser.add_argument("--nadir", type=Path, default=Path("build/nadir"), help="the program")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="new by default")
    arguments = parser.parse_args()
    usual, large = (time_commands(arguments.nadir.resolve(), n, arguments.seed) for n in (1, 10))

    rows, steep = [], []
    for name in COMMANDS:
        seconds = usual[name].cpu_seconds, large[name].cpu_seconds
        memory = usual[name].peak_megabytes, large[name].peak_megabytes
        ratios = seconds[1] / seconds[0], memory[1] / memory[0]
        rows.append([f"`{name}`", *map(figure, (*seconds, ratios[0], *memory, ratios[1]))])
        if max(ratios) > LARGEST_RATIO:
            steep.append(name)
    header = ["Command", "CPU s", "at ten times", "Ratio", "Peak MB", "at ten times", "Ratio"]
    print(f"Seed {arguments.seed}, one thread.\n\n{markdown_table(header, rows)}")
    if steep:
        sys.exit(f"More than {LARGEST_RATIO} times the cost: {', '.join(steep)}")


if __name__ == "__main__":
    main()
