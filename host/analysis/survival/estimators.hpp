// Log-rank, Cox and t tests. What the data cannot give is NaN, with the reason in `note`.
#pragma once

#include <span>
#include <string>

#include "host/core/statistics.hpp"

namespace nadir {

struct LogRank {
  double chi_squared = undefined;
  double p_value = undefined;
  std::string note;
};

/// Between the patients whose `group` is 1 and those whose is 0.
LogRank log_rank(std::span<const EventTime> times, std::span<const double> group);

struct CoxFit {
  double coefficient = undefined;  ///< the log hazard ratio for one unit
  double standard_error = undefined;
  double p_value = undefined;  ///< Wald's
  std::string note;
};

/// Proportional hazards on one term, with Efron's handling of ties.
CoxFit fit_cox(std::span<const EventTime> times, std::span<const double> term);

/// Greenwood's interval on the log(-log) scale, which stays within 0 and 1.
Interval survival_interval(const KaplanMeier::Step& step, double mass);

/// The first time at which survival is one half or less; NaN if it is not reached.
double median_survival(const KaplanMeier& curve);

std::size_t event_count(const KaplanMeier& curve);

enum class Variances { unequal, equal };

struct MeanDifference {
  double difference = undefined;  ///< first minus second
  double standard_error = undefined;
  double degrees = undefined;
  double p_value = undefined;
  std::string note;
};

/// Welch's test, or Student's.
MeanDifference compare_means(std::span<const double> first, std::span<const double> second,
                             Variances variances);

}  // namespace nadir
