#include "host/analysis/monitoring/impute/least_squares.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <boost/random/chi_squared_distribution.hpp>
#include <numeric>

namespace nadir::monitoring {

double Regression::at(std::span<const double> terms) const {
  return std::inner_product(coefficients.begin(), coefficients.end(), terms.begin(), 0.0);
}

void NormalEquations::add(std::span<const double> terms, double response) {
  double* sums = sums_.data();
  for (std::size_t row = 0; row < terms_; ++row, sums += terms_ + 1) {
    const double term = terms[row];
#pragma omp simd
    for (std::size_t column = 0; column <= row; ++column) sums[column] += term * terms[column];
  }
  for (std::size_t column = 0; column < terms_; ++column) sums[column] += response * terms[column];
  sums[terms_] += response * response;
  ++rows_;
}

NormalEquations& NormalEquations::operator+=(const NormalEquations& other) {
  for (std::size_t index = 0; index < sums_.size(); ++index) sums_[index] += other.sums_[index];
  rows_ += other.rows_;
  return *this;
}

double NormalEquations::mean_square(std::size_t term) const {
  return rows_ == 0 ? 0 : sums_[term * (terms_ + 2)] / static_cast<double>(rows_);
}

LeastSquares::LeastSquares(const NormalEquations& equations, std::span<const double> penalties)
    : degrees_(std::max(
          1.0, static_cast<double>(equations.rows_) - static_cast<double>(equations.terms_))) {
  const auto terms = static_cast<Eigen::Index>(equations.terms_);
  // Read as column-major, the sums fill the upper triangle.
  const Eigen::Map<const Eigen::MatrixXd> sums(equations.sums_.data(), terms + 1, terms + 1);
  const Eigen::Map<const Eigen::VectorXd> ridge(penalties.data(), terms);
  const Eigen::VectorXd moments = sums.col(terms).head(terms);
  Eigen::MatrixXd gram = sums.topLeftCorner(terms, terms).transpose();
  gram.diagonal() += ridge;
  const Eigen::LLT<Eigen::MatrixXd> factor(gram);
  Eigen::MatrixXd root = Eigen::MatrixXd::Identity(terms, terms);
  factor.matrixU().solveInPlace(root);
  const Eigen::VectorXd rotated = root.transpose().lazyProduct(moments);
  const Eigen::VectorXd beta = root.lazyProduct(rotated);
  const double squares = sums(terms, terms) - beta.dot(moments) - beta.cwiseAbs2().dot(ridge);
  estimate_ = {{beta.begin(), beta.end()}, std::sqrt(std::max(squares, 0.0) / degrees_)};
  root_.assign(root.data(), root.data() + root.size());
}

std::vector<double> LeastSquares::standard_errors() const {
  std::vector<double> errors(estimate_.coefficients.size());
  for (std::size_t index = 0; index < root_.size(); ++index) {
    errors[index % errors.size()] += root_[index] * root_[index];
  }
  for (double& error : errors) error = estimate_.sd * std::sqrt(error);
  return errors;
}

Regression LeastSquares::draw(Random& random) const {
  Regression drawn = estimate_;
  drawn.sd *= std::sqrt(degrees_ / boost::random::chi_squared_distribution<>(degrees_)(random));
  const std::size_t terms = drawn.coefficients.size();
  for (std::size_t column = 0; column < terms; ++column) {
    const double shift = drawn.sd * random.normal();
    for (std::size_t row = 0; row <= column; ++row) {
      drawn.coefficients[row] += root_[column * terms + row] * shift;
    }
  }
  return drawn;
}

}  // namespace nadir::monitoring
