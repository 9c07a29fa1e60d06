// `nadir predict` on a folder that `nadir forecast` wrote.
#pragma once

#include <filesystem>

#include "host/cli/command.hpp"

namespace nadir {

/// The file forecaster.json will do in place of its folder.
bool holds_forecaster(const std::filesystem::path& folder);

/// The invocation's arguments are that folder and the new patients' measurements.
ExitStatus predict_with_forecaster(const Invocation& invocation);

Flags forecaster_flags();  ///< --dispensings, --format-column, --above, ...

}  // namespace nadir
