#include "host/analysis/calibrate/tally.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/statistics.hpp"

namespace nadir {

void VariableTally::add(const RankedValue& value) {
  const Summary& posterior = value.posterior;
  ++counts_.at(value.rank);
  ++simulations_;
  const bool covered = posterior.q2_5 <= value.truth && value.truth <= posterior.q97_5;
  covered_ += std::isnan(posterior.q2_5) ? undefined : static_cast<double>(covered);
  widths_ += posterior.q97_5 - posterior.q2_5;
  errors_ += posterior.mean - value.truth;
  squared_errors_ += (posterior.mean - value.truth) * (posterior.mean - value.truth);
  variances_ += posterior.sd * posterior.sd;
  const double step = posterior.mean - mean_of_means_;
  mean_of_means_ += average(step);
  squares_of_means_ += step * (posterior.mean - mean_of_means_);
}

// A rank that straddles an end of the range counts in part, so uniform ranks give exactly `mass`.
double VariableTally::rank_coverage(double mass) const {
  const auto values = static_cast<double>(counts_.size());
  double inside = 0;
  for (std::size_t rank = 0; rank < counts_.size(); ++rank) {
    const double from = std::max(static_cast<double>(rank), values * (1 - mass) / 2);
    const double to = std::min(static_cast<double>(rank + 1), values * (1 + mass) / 2);
    inside += static_cast<double>(counts_[rank]) * std::max(0.0, to - from);
  }
  return average(inside);
}

double VariableTally::rmse() const { return std::sqrt(average(squared_errors_)); }

// The prior's variance by the law of total variance, which is far steadier than the truths' own.
double VariableTally::contraction() const {
  const double between = squares_of_means_ / static_cast<double>(simulations_ - 1);
  return between / (between + average(variances_));
}

// By the first two Legendre components, as in Neyman's smooth test. A large shift raises both.
std::string VariableTally::departure() const {
  double shift = 0;
  double spread = 0;
  for (std::size_t rank = 0; rank < counts_.size(); ++rank) {
    const double x = static_cast<double>(2 * rank + 1) / static_cast<double>(counts_.size()) - 1;
    shift += static_cast<double>(counts_[rank]) * std::numbers::sqrt3 * x;
    spread += static_cast<double>(counts_[rank]) * std::sqrt(5) * (3 * x * x - 1) / 2;
  }
  if (2 * std::abs(shift) > std::abs(spread)) return shift > 0 ? "too low" : "too high";
  return spread > 0 ? "too narrow" : "too wide";
}

std::string DesignTally::label() const {
  return fmt::format("{}, {}, noise {:g}", counted(static_cast<std::size_t>(size), "patient"),
                     counted(static_cast<std::size_t>(visits), "visit"), noise);
}

}  // namespace nadir
