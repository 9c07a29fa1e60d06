// The flags of every command that reads users' files.
#pragma once

#include "host/cli/command.hpp"

namespace nadir {

Flags table_flags();      ///< --where, --encoding, --sheet, ...
Flags input_flags();      ///< those, and --marker, --unit, --time-unit, column names, ...
Flags patient_flags();    ///< --patients, --patients-where
Flags covariate_flags();  ///< --covariates, --exclude, --labs, --lab-series, ...

}  // namespace nadir
