"""What a peer hands back from one fit."""

import resource
from dataclasses import dataclass

from bench.peers.problems import Arrays

# Each peer's own default, apart from nutpie's shorter warm-up, which it keeps.
WARMUP = 1000
DRAWS = 1000


@dataclass(frozen=True)
class Sampled:
    draws: Arrays
    version: str
    compile_seconds: float
    cpu_seconds: float  # warm-up and draws alone: no start-up, compilation or diagnostics
    warmup_share: float
    gradients_per_draw: float
    divergences: int
    peak_megabytes: float


def cpu_clock() -> float:
    """CPU seconds of this process and of the compilers that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def own_peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
