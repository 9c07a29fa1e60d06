// An evaluation's Methods paragraph.
#pragma once

#include <string>

#include "host/analysis/evaluate/evaluate.hpp"

namespace nadir {

std::string study_methods(const Evaluation& evaluation);

}  // namespace nadir
