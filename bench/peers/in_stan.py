"""Both models in CmdStan, compiled for this processor with stanc's optimisations."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import stanio

from bench.measure import checked
from bench.peers.problems import Arrays, Biexponential, Problem
from bench.peers.sampled import DRAWS, WARMUP, Sampled


def compile_once(name: str) -> tuple[Path, float]:
    """The program, and the CPU seconds that compiling it took."""
    home = Path(os.environ["NADIR_PEERS"])
    source, program = Path(__file__).with_name(f"{name}.stan"), home / "models" / name
    copy, seconds = program.with_suffix(".stan"), program.with_suffix(".seconds")
    if not seconds.exists() or copy.read_text() != source.read_text():
        program.parent.mkdir(exist_ok=True)
        seconds.unlink(missing_ok=True)
        shutil.copy(source, copy)
        seconds.write_text(str(checked(["make", program], home / "stan/bin/cmdstan").cpu_seconds))
    return program, float(seconds.read_text())


def sample(problem: Problem, starts: list[Arrays], seed: int) -> Sampled:
    model = "biexponential" if isinstance(problem, Biexponential) else "ou"
    program, compile_seconds = compile_once(model)
    # Otherwise the heap shrinks and grows again at every gradient, which costs system calls.
    os.environ["GLIBC_TUNABLES"] = f"glibc.malloc.trim_threshold={2**28}"
    one_based = {key: problem.data[key] + 1 for key in ("patient", "group") if key in problem.data}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stanio.write_stan_json(str(folder / "data.json"), problem.data | one_based)
        costs, files = [], []
        for chain, start in enumerate(starts, 1):
            stanio.write_stan_json(str(folder / "start.json"), start)
            files.append(folder / f"{chain}.csv")
            options = (
                f"id={chain} sample num_warmup={WARMUP} num_samples={DRAWS} data file=data.json "
                f"init=start.json random seed={seed} output file={chain}.csv refresh=0"
            )
            costs.append(checked([program, *options.split()], folder))
        header, table = stanio.read_csv([str(file) for file in files])
        text = "".join(file.read_text() for file in files)

    columns = stanio.stan_variables(stanio.parse_header(header), table)
    warmup, total = (
        sum(map(float, re.findall(rf" ([\d.]+) seconds \({phase}\)", text)))
        for phase in ("Warm-up", "Total")
    )
    return Sampled(
        draws={key: columns[key] for key in starts[0]},
        version=".".join(re.findall(r"stan_version_\w+ = (\d+)", text)[:3]),
        compile_seconds=compile_seconds,
        cpu_seconds=sum(cost.cpu_seconds for cost in costs),
        warmup_share=warmup / total,
        gradients_per_draw=float(columns["n_leapfrog__"].mean()),
        divergences=int(columns["divergent__"].sum()),
        peak_megabytes=max(cost.peak_megabytes for cost in costs),
    )
