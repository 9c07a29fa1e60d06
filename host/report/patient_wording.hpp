// How a patient's page words a chance.
#pragma once

#include <string>

namespace nadir {

/// "37%", "under 1%" or "over 99%": a forecast is never shown as certain.
std::string chance_text(double probability);

}  // namespace nadir
