// The options of `fit`.
#pragma once

#include "host/analysis/shown_patients.hpp"
#include "host/options/settings.hpp"

namespace nadir {

ShownPatients read_shown_patients(const Settings& settings);

}  // namespace nadir
