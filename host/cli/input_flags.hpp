// The flags of every command that reads users' files.
#pragma once

#include "host/cli/command.hpp"

namespace nadir {

Flags input_flags();      ///< --marker, --unit, --time-unit, --where, column names, ...
Flags patient_flags();    ///< --patients, --patients-where
Flags covariate_flags();  ///< --covariates, --exclude, --labs, --lab-series, ...

}  // namespace nadir
