"""Reads nvcc's resource report for each CUDA kernel. It needs the toolkit, but no GPU."""

import argparse
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.measure import markdown_table

ROOT = Path(__file__).parents[1]
# A multiprocessor of an A100 or H100: its registers, warps and blocks.
REGISTERS, WARPS, BLOCKS = 65536, 64, 32
# The per-visit loops are in this function. Double precision has no hardware exp2.
SINGLE_LIKELIHOOD = r"_ZN5nadir10sum_visitsI\w+?BlockTeamIf"


def compile_entry(source: Path, architecture: str, build: Path) -> tuple[str, str]:
    """ptxas's report, and the PTX that it read."""
    flags = f"-x cu -std=c++20 -arch={architecture} -cubin --keep --resource-usage"
    options = f"--options-file={ROOT}/kernels/teams/cuda/nvcc.options"
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            ["nvcc", *flags.split(), options, f"-I{ROOT}", f"-I{build}", source.resolve()],
            cwd=folder,
            capture_output=True,
            text=True,
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        return done.stderr, (Path(folder) / f"{source.stem}.ptx").read_text()


def definitions(ptx: str, pattern: str) -> list[str]:
    functions = re.split(r"^(?=(?:\.\w+ )?\.(?:func|entry) )", ptx, flags=re.MULTILINE)
    return [
        text for text in functions if re.search(pattern, text.partition("\n")[0]) and "\n{" in text
    ]


def occupancy(registers: int, threads: int) -> float:
    """Registers are given to a warp in multiples of 256, and warps to a block in full."""
    warps = threads // 32
    fitting = REGISTERS // (256 * math.ceil(registers * 32 / 256) * warps)
    return min(fitting, BLOCKS, WARPS // warps) * warps / WARPS


def number(pattern: str, text: str) -> int:
    return sum(map(int, re.findall(pattern, text)))


def describe_kernel(report: str, ptx: str) -> tuple[list[str], list[str]]:
    """A row of the table, and what is wrong with the per-visit loops."""
    symbol = report.partition("'")[0]
    name = subprocess.check_output(["c++filt", symbol], text=True).replace("nadir::", "")
    name = name.removeprefix("void run_block<").removesuffix(">(Call const*)\n")
    registers = number(r"Used (\d+) registers", report)
    threads = number(r"\.maxntid (\d+)", definitions(ptx, symbol)[0])
    faults = []
    for function, spills in re.findall(
        rf"for ({SINGLE_LIKELIHOOD}\w+)\n.* (\d+) bytes spill st", report
    ):
        (body,) = definitions(ptx, function)
        if int(spills) or re.search(r"\b(ld|st)\.local", "".join(visit_loops(body))):
            faults.append(f"{name}: the likelihood spills or uses local memory")
        if not visit_loops(body):
            faults.append(f"{name}: no loop of the likelihood uses the hardware exp2")
    stack, spilled = (
        number(rf"(\d+) bytes {kind}", report) for kind in ("stack frame", "spill stores")
    )
    row = [f"`{name}`", str(threads), str(registers), f"{occupancy(registers, threads):.0%}"]
    return [*row, str(stack), str(spilled)], faults


def visit_loops(body: str) -> list[str]:
    """From a label to a branch back to it, with the hardware exp2 between."""
    loops = re.findall(r"(?=^(\$L\w+):(.*?)bra(?:\.uni)?\s+\1;)", body, re.MULTILINE | re.DOTALL)
    return [text for _, text in loops if "ex2.approx" in text]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.gpu_resources", description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="all by default")
    parser.add_argument("--build", type=Path, default=Path("build"), help="a configured one")
    parser.add_argument("--architecture", default="sm_90")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    entries = [*build.glob("generated/samplers_*.cpp"), *ROOT.glob("kernels/entries/*.cpp")]

    rows, faults, checked = [], [], 0
    for source in arguments.sources or sorted(entries):
        report, ptx = compile_entry(source, arguments.architecture, build)
        checked += len(re.findall(f"for {SINGLE_LIKELIHOOD}", report))
        for section in report.split("Compiling entry function '")[1:]:
            row, found = describe_kernel(section, ptx)
            rows.append(row)
            faults += found
    header = ["Kernel", "Threads", "Registers", "Occupancy", "Stack bytes", "Spilled bytes"]
    print(markdown_table(header, rows))
    print(f"{checked} single-precision likelihoods read, {len(faults)} faults")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
