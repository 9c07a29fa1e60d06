// Weighted logistic regression with a ridge penalty.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace nadir {

struct LogisticRows {
  std::size_t columns = 0;
  std::vector<double> x;  ///< row-major
  std::vector<double> y;
  std::vector<double> weight;
  std::vector<double> offset;

  void add(std::span<const double> row, bool event, double row_weight, double row_offset = 0);
};

struct LogisticFit {
  std::vector<double> coefficients;
  /// For each fold, those that the other folds would give, to one Newton step.
  std::vector<std::vector<double>> without_fold;
};

/// Maximises the log likelihood of all the folds' rows, less half of each squared coefficient times
/// its penalty, which must be positive. `start` may be empty.
LogisticFit fit_logistic(std::span<const LogisticRows> folds, std::span<const double> penalties,
                         std::span<const double> start = {});

double logistic(double x);
double logit(double probability);

}  // namespace nadir
