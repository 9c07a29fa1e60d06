"""The layer check of .ci/lint finds each kind of planted fault."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / ".ci/layers.py"
SOUND = {
    "kernels/teams/a.hpp": '#include "kernels/math/a.hpp"',
    "host/analysis/evaluate/a.cpp": '#include "host/analysis/fit/a.hpp"',
    "host/models/a.hpp": 'SamplerSettings a{"Settings"};  // not Settings',
    "host/io/a.cpp": '#include <fstream>\n#include "host/options/settings.hpp"',
}


@pytest.mark.parametrize(
    ("path", "text", "fault"),
    [
        ("host/data/b.cpp", '#include "host/core/a.hpp"', ""),
        ("host/data/b.cpp", '\n#include "host/io/a.hpp"', "b.cpp:2: host/data/ may not include"),
        ("kernels/models/b.cuh", '#include "kernels/samplers/a.hpp"', "may not include"),
        ("host/data/b.cpp", '#include "../io/a.hpp"', "may not include"),
        ("kernels/models/b.hpp", '#include "generated/curve_list.hpp"', ""),
        ("kernels/math/b.hpp", '#include "generated/curve_list.hpp"', "may not include"),
        ("host/misc/b.cpp", "", "in no layer"),
        ("host/analysis/fit/b.cpp", '#include "host/analysis/evaluate/a.hpp"', "one another"),
        ("host/analysis/fit/b.cpp", "#include <filesystem>", "may not use <filesystem>"),
        ("host/models/b.hpp", "void f(const Settings&);", "may not use Settings"),
    ],
)
def test_a_planted_fault_is_named(tmp_path: Path, path: str, text: str, fault: str) -> None:
    for name, content in (SOUND | {path: text}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    done = subprocess.run([sys.executable, CHECK, tmp_path], capture_output=True, text=True)
    assert done.returncode == len(done.stderr.splitlines()) == bool(fault)
    assert fault in done.stderr
