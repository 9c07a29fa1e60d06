// The flags that `impute`, `forecast` and `predict` share.
#pragma once

#include "host/cli/command.hpp"

namespace nadir {

Flags record_flags();     ///< --dispensings, --format-column
Flags threshold_flags();  ///< --above, --above-format
Flags grid_flags();       ///< --step, --scale, --imputations, and baseline covariates

}  // namespace nadir
