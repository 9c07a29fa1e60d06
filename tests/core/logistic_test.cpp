#include "host/core/logistic.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

#include "host/core/random.hpp"

namespace nadir {
namespace {

TEST(Logistic, TwoGroupsGiveTheirOwnLogOddsLessTheOffset) {
  LogisticRows rows;
  for (const auto& [group, event, weight] :
       {std::tuple{0.0, true, 10.0}, {0, false, 90}, {1, true, 30}, {1, false, 20}})
    rows.add(std::array{1.0, group}, event, weight, 0.5);
  const auto fit = fit_logistic({&rows, 1}, std::array{1e-9, 1e-9});
  EXPECT_NEAR(fit.coefficients[0], std::log(10.0 / 90) - 0.5, 0.005);
  EXPECT_NEAR(fit.coefficients[1], std::log(30.0 / 20 * 90 / 10), 0.005);
}

TEST(Logistic, LeavingOutAFoldIsCloseToFittingWithoutIt) {
  Random random(1, {});
  std::vector<LogisticRows> folds(10);
  for (std::size_t i = 0; i < 1000; ++i) {
    const std::array row{1.0, random.normal(), random.normal()};
    folds[i % folds.size()].add(row, random.uniform() < logistic(row[1] - 1), 1);
  }
  const std::array penalties{0.1, 20.0, 20.0};
  const auto all = fit_logistic(folds, penalties);
  const auto refit = fit_logistic(std::span(folds).subspan(1), penalties);
  double moved = 0;
  for (std::size_t j = 0; j < penalties.size(); ++j) {
    EXPECT_NEAR(all.without_fold[0][j], refit.coefficients[j], 0.003);
    moved = std::max(moved, std::abs(all.coefficients[j] - refit.coefficients[j]));
  }
  EXPECT_GT(moved, 0.015);
}

TEST(Logistic, SeparatedRowsStayFinite) {
  LogisticRows rows;
  for (const double x : {-2.0, -1.0, 1.0, 2.0}) rows.add(std::array{x}, x > 0, 1);
  const double slope = fit_logistic({&rows, 1}, std::array{0.1}).coefficients[0];
  EXPECT_NEAR(2 * logistic(-slope) + 4 * logistic(-2 * slope), 0.1 * slope, 0.005);
}

}  // namespace
}  // namespace nadir
