// The result folder of an invocation.
#pragma once

#include "host/cli/command.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Call it before any work. The command's arguments and its --patients file count as inputs.
Result open_result(const Invocation& invocation, const std::vector<std::string>& files = {},
                   Resume resume = Resume::no);

}  // namespace nadir
