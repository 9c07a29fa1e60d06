// What the build compiles in: the version, and the TOML texts of configs/.
#pragma once

#include <string_view>
#include <vector>

namespace nadir {

std::string_view version();
std::vector<std::string_view> default_preset();
std::vector<std::string_view> published_preset();

}  // namespace nadir
