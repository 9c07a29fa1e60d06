// `simulate ou` and `simulate ou-latent`.
#pragma once

#include "host/models/ou/ou_model.hpp"
#include "host/report/result.hpp"

namespace nadir {

/// Writes measurements.csv (in days), patients.csv, truth.csv and the report.
void simulate_ou(OuKind kind, const Settings& settings, Result& result);

}  // namespace nadir
