// Running totals over a calibration's simulations, whose size does not grow with their number.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "host/analysis/calibrate/ranking.hpp"

namespace nadir {

/// One variable over the simulations of one design.
class VariableTally {
 public:
  VariableTally(std::string name, std::size_t draws) : name_(std::move(name)), counts_(draws + 1) {}

  void add(const RankedValue& value);

  const std::string& name() const { return name_; }
  std::size_t simulations() const { return simulations_; }
  /// Of each rank.
  const std::vector<std::size_t>& counts() const { return counts_; }

  /// The share of ranks in the central `mass` of their range.
  double rank_coverage(double mass) const;
  /// How often the 95% interval held the truth, and its mean width.
  double coverage() const { return average(covered_); }
  double width() const { return average(widths_); }
  /// Of the posterior mean.
  double bias() const { return average(errors_); }
  double rmse() const;
  /// 1 - mean posterior variance / prior variance.
  double contraction() const;
  /// How ranks that are not uniform depart: "too high", "too narrow", ...
  std::string departure() const;

 private:
  double average(double sum) const { return sum / static_cast<double>(simulations_); }

  std::string name_;
  std::vector<std::size_t> counts_;
  std::size_t simulations_ = 0;
  double covered_ = 0;
  double widths_ = 0;
  double errors_ = 0;
  double squared_errors_ = 0;
  double variances_ = 0;
  double mean_of_means_ = 0;
  double squares_of_means_ = 0;  ///< about their mean
};

struct DesignTally {
  double size = 0;
  double visits = 0;
  double noise = 0;
  std::vector<VariableTally> variables;

  /// "50 patients, 24 visits, noise 0.1".
  std::string label() const;
};

}  // namespace nadir
