#include "host/core/logistic.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace nadir {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

Eigen::Map<const VectorXd> as_vector(std::span<const double> values) {
  return {values.data(), static_cast<Eigen::Index>(values.size())};
}

/// A column for each row.
Eigen::Map<const MatrixXd> transposed_rows(const LogisticRows& rows) {
  return {rows.x.data(), static_cast<Eigen::Index>(rows.columns),
          static_cast<Eigen::Index>(rows.y.size())};
}

struct LogisticSlopes {
  VectorXd gradient;
  MatrixXd information;  ///< its lower triangle

  VectorXd newton_step() const {
    return information.selfadjointView<Eigen::Lower>().ldlt().solve(gradient);
  }
};

LogisticSlopes slopes_of(const LogisticRows& rows, const VectorXd& at) {
  LogisticSlopes slopes{VectorXd::Zero(at.size()), MatrixXd::Zero(at.size(), at.size())};
  if (rows.y.empty()) return slopes;
  const auto x = transposed_rows(rows);
  const Eigen::ArrayXd p = (x.transpose() * at + as_vector(rows.offset)).unaryExpr(&logistic);
  const Eigen::ArrayXd weight = as_vector(rows.weight);
  slopes.gradient = x * (weight * (as_vector(rows.y).array() - p)).matrix();
  slopes.information.selfadjointView<Eigen::Lower>().rankUpdate(
      x * (weight * p * (1 - p)).sqrt().matrix().asDiagonal());
  return slopes;
}

}  // namespace

double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double logit(double probability) { return std::log(probability / (1 - probability)); }

void LogisticRows::add(std::span<const double> row, bool event, double row_weight,
                       double row_offset) {
  columns = row.size();
  x.insert(x.end(), row.begin(), row.end());
  y.push_back(event ? 1 : 0);
  weight.push_back(row_weight);
  offset.push_back(row_offset);
}

LogisticFit fit_logistic(std::span<const LogisticRows> folds, std::span<const double> penalties,
                         std::span<const double> start) {
  constexpr int most_steps = 50;
  constexpr double longest_step = 3;  // in any row's log odds
  constexpr double settled = 0.1;     // Newton's next step is about the square of this
  const auto penalty = as_vector(penalties);
  VectorXd at = start.empty() ? VectorXd::Zero(penalty.size()).eval() : as_vector(start);
  for (int taken = 1;; ++taken) {
    LogisticSlopes all{-penalty.cwiseProduct(at), penalty.asDiagonal()};
    std::vector<LogisticSlopes> parts;
    for (const LogisticRows& fold : folds) {
      parts.push_back(slopes_of(fold, at));
      all.gradient += parts.back().gradient;
      all.information += parts.back().information;
    }
    const VectorXd step = all.newton_step();
    double reach = 0;
    for (const LogisticRows& fold : folds) {
      if (!fold.y.empty())
        reach =
            std::max(reach, (transposed_rows(fold).transpose() * step).lpNorm<Eigen::Infinity>());
    }
    if (reach > settled && taken < most_steps) {
      at += step * std::min(1.0, longest_step / reach);
      continue;
    }
    const auto after = [&](const VectorXd& change) {
      const VectorXd moved = at + change;
      return std::vector<double>(moved.begin(), moved.end());
    };
    LogisticFit fit{after(step)};
    for (const LogisticSlopes& part : parts)
      fit.without_fold.push_back(
          after(LogisticSlopes{all.gradient - part.gradient, all.information - part.information}
                    .newton_step()));
    return fit;
  }
}

}  // namespace nadir
