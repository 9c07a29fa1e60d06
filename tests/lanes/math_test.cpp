#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <numeric>

#include "tests/lanes/probe.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/plain_model.hpp"

namespace nadir {
namespace {

NADIR_BACKEND_SUITE(LaneMath);

class Probed {
 public:
  Probed(const Backend& backend, const std::vector<double>& inputs,
         const testing::PlainError& error = {{}, 1})
      : width_(backend.width()), sum_(backend.buffer<double>()) {
    const auto count = static_cast<int>(inputs.size());
    values_ = RealBuffer(backend, std::size_t{MathProbe::fields} * backend.padded(count));
    for (int i = 0; i < backend.padded(count); ++i) {
      values_.set(at(i, MathProbe::input), i < count ? inputs[i] : NAN);
    }
    const auto view = backend.buffer<MathProbe::View>();
    view[0] = {values_.view(), count, sum_.output(), error.family};
    error.write(view->noise.data());
    run_tasks(backend.target, backend.tasks<MathProbe>(view.input(), 1));
  }

  double operator()(int item, MathProbe::Field field) const { return values_[at(item, field)]; }
  double sum() const { return sum_[0]; }

 private:
  std::size_t at(int item, int field) const {
    return packed_index(item, field, MathProbe::fields, width_);
  }

  int width_;
  Buffer<double> sum_;
  RealBuffer values_;
};

std::vector<double> evenly_spaced(double from, double to, int count) {
  std::vector<double> values(count);
  for (int i = 0; i < count; ++i) values[i] = from + (to - from) * i / (count - 1);
  return values;
}

TEST_P(LaneMath, Exp2MatchesTheCLibrary) {
  const Probed probed(GetParam(), evenly_spaced(-120, 120, 4999));
  for (int i = 0; i < 4999; ++i) {
    const double exact = std::exp2(probed(i, MathProbe::input));
    ASSERT_NEAR(probed(i, MathProbe::exp2) / exact, 1, by_precision(4e-7, 5e-16));
  }
}

TEST_P(LaneMath, Exp2NeitherClampsNorHidesNaN) {
  const Probed probed(GetParam(), {1154, -1154, NAN, INFINITY, -INFINITY, 1e30, -1e30});
  EXPECT_TRUE(std::isnan(probed(2, MathProbe::exp2)));
  for (const int i : {0, 3, 5}) EXPECT_EQ(probed(i, MathProbe::exp2), INFINITY);
  for (const int i : {1, 4, 6}) EXPECT_EQ(probed(i, MathProbe::exp2), 0);
}

TEST_P(LaneMath, LogMatchesTheCLibrary) {
  std::vector<double> inputs = evenly_spaced(0.5, 2, 3000);
  for (const double power : evenly_spaced(-120, 120, 3000)) inputs.push_back(std::exp2(power));
  const Probed probed(GetParam(), inputs);
  for (int i = 0; i < 6000; ++i) {
    const double exact = std::log(probed(i, MathProbe::input));
    ASSERT_NEAR(probed(i, MathProbe::log), exact, by_precision(3e-7, 5e-16) * std::abs(exact));
  }
}

TEST_P(LaneMath, LogKeepsItsSpecialValues) {
  const Probed probed(GetParam(), {0, -1, NAN, INFINITY});
  EXPECT_EQ(probed(0, MathProbe::log), -INFINITY);
  EXPECT_TRUE(std::isnan(probed(1, MathProbe::log)));
  EXPECT_TRUE(std::isnan(probed(2, MathProbe::log)));
  EXPECT_EQ(probed(3, MathProbe::log), INFINITY);
}

TEST_P(LaneMath, LogPhiAndItsSlopeMatchErfcFarIntoTheTail) {
  const Probed probed(GetParam(), evenly_spaced(-40, 10, 1001));
  EXPECT_NEAR(probed(0, MathProbe::log_cdf), -804.6084, 2e-4);
  for (int i = 0; i < 1001; ++i) {
    const long double z = probed(i, MathProbe::input);
    const long double cdf = std::erfc(-z / std::sqrt(2.0L)) / 2;
    const auto log_cdf = static_cast<double>(std::log(cdf));
    const auto slope = static_cast<double>(std::exp(-z * z / 2 - lane::log_root_two_pi) / cdf);
    const double tolerance = by_precision(1e-6, 1e-14);
    ASSERT_NEAR(probed(i, MathProbe::log_cdf), log_cdf, tolerance * (1 - log_cdf));
    ASSERT_NEAR(probed(i, MathProbe::log_cdf_slope), slope, tolerance * (1 + slope));
    ASSERT_NEAR(probed(i, MathProbe::rough_slope), slope, z < -4 ? 0.03 * slope : 0.002);
  }
}

TEST_P(LaneMath, StudentsDistributionMatchesBoostFarIntoBothTails) {
  std::vector<double> inputs = evenly_spaced(-8, 8, 801);
  for (const double power : evenly_spaced(-6, 7, 131))
    inputs.insert(inputs.end(), {std::pow(10, power), -std::pow(10, power)});
  const Probed probed(GetParam(), inputs);
  const boost::math::students_t student(4);
  for (int i = 0; i < static_cast<int>(inputs.size()); ++i) {
    const double z = probed(i, MathProbe::input);
    const double tolerance = by_precision(2e-6, 1e-14);
    ASSERT_NEAR(probed(i, MathProbe::student_cdf) / cdf(student, z), 1, tolerance) << z;
    ASSERT_NEAR(probed(i, MathProbe::student_density) / pdf(student, z), 1, tolerance) << z;
  }
}

TEST_P(LaneMath, MeasuredValuesHaveTheLawOfTheirErrorFamily) {
  constexpr int count = 40'000;
  for (const ErrorFamily& family : testing::every_error_family()) {
    const testing::PlainError error{family, 0.3, 0.2, 0.1};
    const Probed probed(GetParam(), std::vector<double>(count, 2.5), error);
    std::vector<double> values(count);
    for (int i = 0; i < count; ++i) values[i] = probed(i, MathProbe::measured);
    std::sort(values.begin(), values.end());
    for (int i = 0; i < count; ++i) {
      // Kolmogorov's bound at the level 0.001.
      if (std::isinf(values[i])) {
        ASSERT_LT(i, (error.false_share() + 1.95 / std::sqrt(count)) * count * family.false_zeros);
      } else {
        ASSERT_NEAR(error.below(2.5, values[i]), (i + 0.5) / count, 1.95 / std::sqrt(count));
      }
    }
  }
}

TEST_P(LaneMath, RandomNumbersAreThoseOfRandom123AndBoxMuller) {
  constexpr int count = 1000;
  const Probed probed(GetParam(), std::vector<double>(count));
  const int bits = GetParam().precision == Precision::float32 ? 23 : 31;
  const auto uniform = [&](int item, std::uint32_t move, int word) {
    const RandomStream& at = MathProbe::stream;
    const std::uint32_t top =
        philox(at.key, item, at.iteration, move, at.chain)[word] >> (32 - bits);
    return std::ldexp(top + 0.5, -bits);
  };
  for (int i = 0; i < count; ++i) {
    ASSERT_EQ(probed(i, MathProbe::uniform), uniform(i, 0, 3));
    const double radius = std::sqrt(-2 * std::log(uniform(i, 1, 2)));
    ASSERT_NEAR(probed(i, MathProbe::normal),
                radius * std::sin(2 * std::numbers::pi * (uniform(i, 1, 3) - 0.5)),
                radius * by_precision(2e-6, 1e-11));
  }
}

TEST_P(LaneMath, RandomNumbersHaveTheirDistributions) {
  constexpr int count = 100'000;
  const Probed probed(GetParam(), std::vector<double>(count));
  std::vector<double> uniforms;
  std::vector<double> normal_cdfs;
  for (int i = 0; i < count; ++i) {
    uniforms.push_back(probed(i, MathProbe::uniform));
    normal_cdfs.push_back(std::erfc(-probed(i, MathProbe::normal) / std::sqrt(2.0)) / 2);
  }
  for (auto values : {uniforms, normal_cdfs}) {
    std::sort(values.begin(), values.end());
    // Kolmogorov's bound at the level 0.001.
    for (int i = 0; i < count; ++i)
      ASSERT_NEAR(values[i], (i + 0.5) / count, 1.95 / std::sqrt(count));
  }
}

TEST_P(LaneMath, SumsAreInDoubleAndLeaveOutPadding) {
  std::vector<double> inputs(1025, 1);
  inputs[0] = 0x1p40;
  EXPECT_EQ(Probed(GetParam(), inputs).sum(), 0x1p40 + 1024);
}

}  // namespace
}  // namespace nadir
