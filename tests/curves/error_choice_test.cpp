// `--error auto` on cohorts whose error family is known.
#include "host/models/error_choice.hpp"

#include <gtest/gtest.h>

#include "host/options/common_options.hpp"
#include "tests/support/curve_fits.hpp"

namespace nadir {
namespace {

/// Sixty biexponential histories of a year, which span a factor of about twenty. Results under
/// `limit` are written as 0.
Cohort cohort_with_error(const testing::PlainError& error, double limit) {
  Random random(3, {});
  const auto about = [&](double median, double sd) {
    return median * std::exp(sd * random.normal());
  };
  Cohort cohort;
  for (int number = 0; number < 60; ++number) {
    const std::array effects{about(-0.03, 0.4), about(0.004, 0.4), about(0.08, 0.6), about(4, 0.4)};
    Patient& patient = cohort.patients.emplace_back(Patient{std::to_string(number)});
    for (double day = 0; day < 365; day += 28) {
      const double value = error.draw(testing::plain_curve("biexponential", effects, day), random);
      patient.visits.push_back({day, value > limit ? value : 0, value <= limit});
    }
  }
  return cohort;
}

TEST(ChooseModel, PicksTheFamilyThatMadeTheCohort) {
  using enum ErrorScale;
  const ModelOptions options = read_model_options(Settings(), curve_named("biexponential"));
  for (const testing::PlainError& truth : {testing::PlainError{{additive}, 0.1},
                                           {{additive, Tails::student}, 0.1},
                                           {{proportional}, 0, 0.2},
                                           {{combined}, 0.08, 0.12},
                                           {{lognormal, Tails::student}, 0.3},
                                           {{additive, Tails::normal, 0.4, true}, 0.1, 0, 0.05}}) {
    SCOPED_TRACE(describe_error(truth.family, ""));
    const Cohort cohort = cohort_with_error(truth, truth.family.zero_limit);
    const ModelChoice choice =
        choose_model(options, all_patients(cohort), "", testing::short_run(4, 300), {});
    ErrorFamily chosen = choice.model.error.family;
    EXPECT_NEAR(chosen.zero_limit, truth.family.zero_limit, 0.02);
    chosen.zero_limit = truth.family.zero_limit;
    EXPECT_EQ(describe_error(chosen, ""), describe_error(truth.family, ""));
  }
}

}  // namespace
}  // namespace nadir
