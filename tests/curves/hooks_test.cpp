// The curves' optional hooks, and what stands in for them, against each curve's plain equation.
#include "kernels/models/curves/hooks.hpp"

#include <gtest/gtest.h>

#include "generated/curve_headers.hpp"
#include "kernels/models/registered_curves.hpp"
#include "tests/support/plain_model.hpp"

namespace nadir {
namespace {

template <class List>
struct CurvesOf;
template <class... Curve, int... effects>
struct CurvesOf<std::tuple<OneCurve<Curve, effects>...>> {
  using Types = ::testing::Types<Curve...>;
};

template <class Curve>
class CurveHooks : public ::testing::Test {
 protected:
  static constexpr int effects = effect_count<Curve>;
  static constexpr int trials = 300;
  using Theta = Vector<double, effects>;

  /// About the prior's centres.
  Theta some_theta(double sd) {
    Theta theta;
    for (int k = 0; const Effect& effect : Curve::effects)
      theta[k++] = normal_scale(effect.transform, effect.centre) + sd * random_.normal();
    return theta;
  }

  /// With the effects from `first` to before `end` moved.
  Theta nudged(Theta theta, int first, int end) {
    for (int k = first; k < end; ++k) theta[k] += 0.2 * random_.normal();
    return theta;
  }

  static double level(Theta theta, double t) {
    for (int k = 0; k < effects; ++k)
      theta[k] = natural_scale(Curve::effects[k].transform, theta[k]);
    return testing::plain_curve(Curve::name, theta, t);
  }

  /// Of the result's element `row` in theta's element `column`.
  template <class Function>
  static double slope(const Function& function, const Theta& theta, int row, int column) {
    constexpr double step = 1e-6;
    Theta up = theta;
    Theta down = theta;
    up[column] += step;
    down[column] -= step;
    return (function(up)[row] - function(down)[row]) / (2 * step);
  }

 private:
  Random random_{1, {}};
};
TYPED_TEST_SUITE(CurveHooks, CurvesOf<CurveList>::Types);

template <class Gradient, class Theta>
std::pair<double, Theta> weighted_sum(const Theta& theta) {
  const Gradient curve(theta);
  double sum = 0;
  Theta sums{};
  for (const auto& [weight, t] : {std::pair{0.7, 0.0}, {1.3, 0.01}, {0.4, 30}, {2, 170}}) {
    const auto value = curve.at(t);
    sum += weight * value.f;
    Gradient::add(sums, weight, t, value);
  }
  return {sum, curve.finish(sums)};
}

TYPED_TEST(CurveHooks, AHandGradientEqualsThatOfDualNumbersAndOfFiniteDifferences) {
  const auto plain = [](const auto& theta) {
    const auto f = [&](double t) { return TestFixture::level(theta, t); };
    return std::array{0.7 * f(0) + 1.3 * f(0.01) + 0.4 * f(30) + 2 * f(170)};
  };
  for (int trial = 0; trial < this->trials; ++trial) {
    auto theta = this->some_theta(0.7);
    // Either share may be the larger.
    for (int k = 0; k < this->effects; ++k)
      theta[k] += TypeParam::effects[k].transform == Transform::logit ? trial % 10 : 0;
    const auto [f, gradient] = weighted_sum<DualGradient<TypeParam, double>>(theta);
    const auto [hand_f, hand] = weighted_sum<typename GradientOf<TypeParam, double>::Type>(theta);
    ASSERT_NEAR(f / plain(theta)[0], 1, 1e-12);
    ASSERT_NEAR(hand_f / f, 1, 1e-12);
    for (int k = 0; k < this->effects; ++k) {
      ASSERT_NEAR(hand[k], gradient[k], 1e-12 * f) << k;
      ASSERT_NEAR(gradient[k], this->slope(plain, theta, 0, k), 1e-7 * f) << k;
    }
  }
}

TYPED_TEST(CurveHooks, NewRatesLeaveTheLevelsAndReportTheirJacobian) {
  constexpr int last = TestFixture::effects - 1;
  constexpr bool hooked = requires { &TypeParam::template hold_levels<double>; };
  int held = 0;
  for (int trial = 0; trial < this->trials; ++trial) {
    const auto theta = this->some_theta(0.5);
    const auto rates = this->nudged(theta, 0, 2);
    double log_jacobian = 0;
    const auto move = [&](const auto& from) {
      auto moved = from;
      std::copy_n(rates.begin(), 2, moved.begin());
      log_jacobian = hold_levels<TypeParam>(from, 20.0, 400.0, moved);
      return moved;
    };
    const auto part = [&](int row, int column) { return this->slope(move, theta, row, column); };
    const double determinant =
        last == 2 ? part(2, 2) : part(2, 2) * part(last, last) - part(2, last) * part(last, 2);
    const auto moved = move(theta);
    if (!std::isfinite(log_jacobian + this->level(moved, 0))) continue;
    ++held;
    ASSERT_NEAR(this->level(moved, 20) / this->level(theta, 20), 1, 1e-10);
    if (hooked) {
      ASSERT_NEAR(this->level(moved, 400) / this->level(theta, 400), 1, 1e-10);
    }
    ASSERT_NEAR(log_jacobian, std::log(std::abs(determinant)), 1e-5);
  }
  EXPECT_GT(held, this->trials / 2);
}

TYPED_TEST(CurveHooks, TheFirstEffectMakesUpForTheOthersAndReportsItsJacobian) {
  constexpr bool hooked = requires { &TypeParam::template hold_by_first<double>; };
  int held = 0;
  for (int trial = 0; trial < this->trials; ++trial) {
    const auto theta = this->some_theta(0.5);
    const auto others = this->nudged(theta, 1, this->effects - 1);
    double log_jacobian = 0;
    const auto move = [&](const auto& from) {
      auto moved = others;
      moved[0] = from[0];
      log_jacobian = hold_by_first<TypeParam>(from, 90.0, moved);
      return moved;
    };
    const double derivative = this->slope(move, theta, 0, 0);
    const auto moved = move(theta);
    if (!std::isfinite(log_jacobian)) continue;
    ++held;
    if (hooked) {
      ASSERT_NEAR(this->level(moved, 90) / this->level(theta, 90), 1, 1e-10);
    }
    ASSERT_NEAR(log_jacobian, std::log(derivative), 1e-5);
  }
  EXPECT_GT(held, this->trials / 2);
}

}  // namespace
}  // namespace nadir
