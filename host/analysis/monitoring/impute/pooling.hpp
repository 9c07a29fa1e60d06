// Rubin's rules, and errors whose uncertainty allows for repeated rows of a patient.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace nadir::monitoring {

struct Pooled {
  double estimate = 0;
  double within = 0;
  double between = 0;  ///< 0 with one imputation
  double total = 0;    ///< within + (1 + 1/m) between
  double degrees = 0;  ///< Rubin (1987), equation 3.1.6; infinite if `between` is 0
};

/// One estimate for each imputation, and the mean of their variances.
Pooled rubin(std::span<const double> estimates, double within);

/// A mean over rows, with its cluster-robust variance. A patient's rows must come together.
class ClusteredMean {
 public:
  void add(std::size_t patient, double value) {
    if (open_rows_ > 0 && patient != patient_) close();
    patient_ = patient;
    open_sum_ += value;
    ++open_rows_;
  }

  std::size_t rows() const { return static_cast<std::size_t>(rows_ + open_rows_); }
  double mean() const;      ///< NaN without rows
  double variance() const;  ///< of the mean; NaN with fewer than two patients

 private:
  void close();

  std::size_t patient_ = 0;
  double open_sum_ = 0;
  double open_rows_ = 0;
  // Over the closed patients, each with a sum s of n rows: the count, and s, n, ss, sn and nn.
  double patients_ = 0;
  double sum_ = 0;
  double rows_ = 0;
  double sum_sum_ = 0;
  double sum_rows_ = 0;
  double rows_rows_ = 0;
};

struct RootMeanSquare {
  double rmse = 0;
  double se = 0;
  std::size_t rows = 0;
};

/// Pools each imputation's mean squared error, then takes the root by the delta method.
RootMeanSquare pooled_rmse(const std::vector<ClusteredMean>& squared_errors);

}  // namespace nadir::monitoring
