"""Checks that includes point one way. Usage: layers.py [ROOT]"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# Each folder may include only itself and those before it.
LAYERS = [
    *(f"kernels/{name}/" for name in "math teams models samplers reductions entries".split()),
    *(f"host/{name}/" for name in "core data diagnostics engine models analysis".split()),
    *(f"host/{name}/" for name in "options io report include cli".split()),
]
IN_MEMORY = ("host/models/", "host/analysis/")
FILES_OR_SETTINGS = re.compile(r"<filesystem>|<fstream>|\bstd::filesystem\b|\bSettings\b")
COMMENT_OR_TEXT = re.compile(r'//.*|"(?:\\.|[^"\\])*"')
INCLUDE = re.compile(r'\s*#\s*include\s*"(.+?)"')


def layer(path: str) -> int | None:
    if path.startswith("generated/curve_"):  # made from kernels/models/curves/registry.txt
        return LAYERS.index("kernels/models/")
    return next((rank for rank, folder in enumerate(LAYERS) if path.startswith(folder)), None)


def analysis(path: str) -> str | None:
    found = re.match(r"host/analysis/([^/]+)/", path)
    return found[1] if found else None


def faults(root: Path) -> Iterator[str]:
    uses: dict[str, set[str]] = defaultdict(set)
    for file in sorted(
        file for top in ["kernels", "host"] for file in (root / top).rglob("*.[ch]*")
    ):
        path = file.relative_to(root).as_posix()
        if (own := layer(path)) is None:
            yield f"{path}: its folder is in no layer"
            continue
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if include := INCLUDE.match(line):
                other = layer(include[1])
                if other is None or other > own:
                    yield f"{path}:{number}: {LAYERS[own]} may not include {include[1]}"
                user, used = analysis(path), analysis(include[1])
                if user and used and user != used:
                    uses[user].add(used)
            banned = FILES_OR_SETTINGS.search(COMMENT_OR_TEXT.sub("", line))
            if banned and path.startswith(IN_MEMORY):
                yield f"{path}:{number}: {LAYERS[own]} may not use {banned[0]}"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as cycle:
        yield f"host/analysis: these include one another: {' <- '.join(cycle.args[1])}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1] if sys.argv[1:] else "."))) or None)
