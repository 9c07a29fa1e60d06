#include "kernels/teams/entry.hpp"

#include "tests/lanes/probe.hpp"

template struct nadir::Entry<nadir::MathProbe, nadir::this_target>;
