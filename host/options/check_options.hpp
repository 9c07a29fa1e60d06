// The settings of `check` and `annotate`, validated.
#pragma once

#include "host/analysis/check/annotate.hpp"
#include "host/analysis/check/check.hpp"
#include "host/options/settings.hpp"

namespace nadir {

CheckOptions read_check_options(const Settings& settings);
AnnotateOptions read_annotate_options(const Settings& settings);

}  // namespace nadir
