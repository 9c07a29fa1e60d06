// Ridge regression from sums that can be added, with Bayesian draws of its coefficients.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/core/random.hpp"

namespace nadir::monitoring {

struct Regression {
  std::vector<double> coefficients;
  double sd = 0;  ///< of the residuals

  double at(std::span<const double> terms) const;
};

class NormalEquations {
 public:
  explicit NormalEquations(std::size_t terms) : terms_(terms), sums_((terms + 1) * (terms + 1)) {}

  void add(std::span<const double> terms, double response);
  NormalEquations& operator+=(const NormalEquations& other);

  std::size_t rows() const { return rows_; }
  double mean_square(std::size_t term) const;

 private:
  friend class LeastSquares;

  std::size_t terms_;
  std::size_t rows_ = 0;
  std::vector<double> sums_;  // [X y]'[X y], row-major, lower triangle
};

class LeastSquares {
 public:
  /// One positive penalty for each term.
  LeastSquares(const NormalEquations& equations, std::span<const double> penalties);

  const Regression& estimate() const { return estimate_; }
  std::vector<double> standard_errors() const;
  /// From the posterior: van Buuren (2018), algorithm 3.1.
  Regression draw(Random& random) const;

 private:
  Regression estimate_;
  double degrees_;
  std::vector<double> root_;  // R, column-major, with R R' = (X'X + penalties)^-1
};

}  // namespace nadir::monitoring
