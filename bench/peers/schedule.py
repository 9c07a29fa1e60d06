"""Which runs of the peers are made. Each is saved in $NADIR_PEERS, and made only once."""

import itertools
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.measure import measure
from bench.peers.problems import CASES
from bench.peers.runs import Run, read_peer
from bench.peers.worker import PEERS

SURVEY_CHAINS, FINAL_CHAINS = 2, 4
FIRST_SEED = 101
KILLED = 128 + signal.SIGKILL
NOT_RUN = "not run"


@dataclass(frozen=True)
class Schedule:
    data: Path
    case: str
    peers: list[str]  # that may be started; saved results of the others are still read
    limit: int  # CPU seconds for each chain

    def survey(self) -> dict[str, Run | str]:
        """One short run of every peer in every form, by name."""
        names = map("-".join, itertools.product(PEERS, CASES[self.case].forms))
        return {name: self.result(name, f"{self.case}-{name}", SURVEY_CHAINS, 1) for name in names}

    def final(self, name: str, seeds: int) -> list[Run | str]:
        return [
            self.result(name, f"{self.case}-{name}-{seed}", FINAL_CHAINS, seed)
            for seed in range(FIRST_SEED, FIRST_SEED + seeds)
        ]

    def result(self, name: str, label: str, chains: int, seed: int) -> Run | str:
        """The run, or why there is none."""
        folder = Path(os.environ["NADIR_PEERS"]) / "results" / label
        cost_file, limit_file = folder / "cost.json", folder / "limit_reached.txt"
        reached = int(limit_file.read_text()) if limit_file.exists() else 0
        if name.split("-")[0] in self.peers and not cost_file.exists() and reached < self.limit:
            print(f"Running {label}", file=sys.stderr)
            worker = [sys.executable, "-m", "bench.peers.worker", str(self.data)]
            options = [f"{self.case}-{name}", str(chains), str(seed), str(folder)]
            # CmdStan's chains are processes of their own, so the limit on each is lower.
            limit = self.limit * (1 if name.startswith("cmdstan") else chains)
            cost = measure(["prlimit", f"--cpu={limit}", *worker, *options])
            if cost.status == KILLED and cost.cpu_seconds > 0.98 * limit:
                folder.mkdir(parents=True, exist_ok=True)
                limit_file.write_text(str(reached := self.limit))
            elif cost.status != 0:
                return f"failed: {' '.join(cost.output.splitlines()[-1:])}"
        if cost_file.exists():
            return read_peer(folder)
        return f"stopped at {reached} CPU seconds a chain" if reached else NOT_RUN
