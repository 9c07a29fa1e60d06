#include "host/analysis/ou/ou_filtering.hpp"

namespace nadir {

OuLikelihood<double> filter_ou_series(OuKind kind, const OuRates<double>& rates,
                                      std::span<const double> years, std::span<const double> values,
                                      double centre) {
  const auto through = [&](auto filter) {
    OuLikelihood<double> likelihood;
    for (std::size_t j = 1; j < values.size(); ++j) {
      likelihood.add(filter, rates, {rates.theta, years[j] - years[j - 1]}, values[j] - centre,
                     true);
    }
    return likelihood;
  };
  const double first = values.front() - centre;
  return kind == OuKind::direct ? through(OuDirectFilter<double>::starting(rates, first))
                                : through(OuLatentFilter<double>::starting(rates, first));
}

}  // namespace nadir
