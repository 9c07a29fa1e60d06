// model.nc of an Ornstein-Uhlenbeck fit.
#pragma once

#include <filesystem>

#include "host/analysis/ou/ou_study.hpp"

namespace nadir {

/// The shared parameters alone, for those who may not see any patient's data.
void write_ou_population(const std::filesystem::path& path, const OuStudy& study);

}  // namespace nadir
