"""Time and peak memory of one command, and the Markdown tables that show them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    status: int
    cpu_seconds: float
    wall_seconds: float
    peak_megabytes: float
    output: str


def measure(command: Sequence[str | Path], folder: Path | None = None) -> Cost:
    # A child inherits Python's peak memory, so GNU time starts the command and reads that.
    # Its clock is too coarse for short runs, so the CPU time comes from wait4.
    with tempfile.NamedTemporaryFile("r") as memory:
        start = time.perf_counter()
        with subprocess.Popen(
            ["time", "--quiet", "--format=%M", f"--output={memory.name}", *command],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            output = process.stdout.read() if process.stdout else ""
            _, status, usage = os.wait4(process.pid, 0)
        return Cost(
            status=os.waitstatus_to_exitcode(status),
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            wall_seconds=time.perf_counter() - start,
            peak_megabytes=int(memory.read()) * 1024 / 1e6,
            output=output,
        )


def checked(command: Sequence[str | Path], folder: Path | None = None) -> Cost:
    """If the command fails, shows its output and exits with its status."""
    cost = measure(command, folder)
    if cost.status != 0:
        print(cost.output, file=sys.stderr)
        sys.exit(cost.status)
    return cost


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
