// The kernels' likelihood of one series, on the host and in double.
#pragma once

#include <span>

#include "kernels/models/ou_filter.hpp"
#include "kernels/models/ou_view.hpp"

namespace nadir {

/// As a function of mu - centre.
OuLikelihood<double> filter_ou_series(OuKind kind, const OuRates<double>& rates,
                                      std::span<const double> years, std::span<const double> values,
                                      double centre);

}  // namespace nadir
