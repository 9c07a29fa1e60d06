#include "kernels/teams/entry.hpp"

#include "kernels/math/probe.hpp"

template struct nadir::Entry<nadir::MathProbe, nadir::this_target>;
