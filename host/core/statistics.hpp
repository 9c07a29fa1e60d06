// The small statistics that several analyses share. What is undefined comes back as NaN.
#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <vector>

namespace nadir {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

double mean(std::span<const double> values);
/// With the divisor n - 1.
double variance(std::span<const double> values);
double standard_deviation(std::span<const double> values);
/// Pearson's; of `ranks`, it is Spearman's.
double correlation(std::span<const double> first, std::span<const double> second);

/// Interpolated as R's type 7 and NumPy's default. NaN if any value is.
double quantile(std::vector<double> values, double probability);
double sorted_quantile(std::span<const double> sorted, double probability);
double median(std::vector<double> values);

struct Interval {
  double lower = undefined;
  double middle = undefined;
  double upper = undefined;
};

/// The median, and the quantiles that hold `mass` between them. Reorders `values`.
Interval central_interval(std::span<double> values, double mass = 0.95);

/// From 1; ties share their mean rank. No value may be NaN.
std::vector<double> ranks(std::span<const double> values);

/// Benjamini and Hochberg's q-values. A NaN stays one and does not count among the tests.
std::vector<double> benjamini_hochberg(std::span<const double> p_values);

double normal_cdf(double z);
double normal_quantile(double probability);
double student_t_cdf(double t, double degrees);
double student_t_quantile(double probability, double degrees);
/// P(X > statistic).
double chi_squared_tail(double statistic, double degrees);

/// A follow-up that ends in the event, or is censored.
struct EventTime {
  double time = 0;
  bool event = false;
};

/// The product-limit estimate. At a tied time, those censored are still at risk of the event.
class KaplanMeier {
 public:
  /// One for each distinct time, in order.
  struct Step {
    double time = 0;
    std::size_t at_risk = 0;
    std::size_t events = 0;
    std::size_t censored = 0;
    double survival = 1;
    double greenwood = 0;  ///< the variance of log(survival)
  };

  explicit KaplanMeier(std::vector<EventTime> times);

  const std::vector<Step>& steps() const { return steps_; }
  double at(double time) const;  ///< P(T > time)
  std::size_t at_risk(double time) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace nadir
