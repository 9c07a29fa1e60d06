// `evaluate` as a library call: a cohort in memory goes in, and tables come out.
#include "host/analysis/evaluate/evaluate.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <cmath>

#include "host/core/random.hpp"
#include "host/diagnostics/memory_draws.hpp"
#include "host/options/curve_options.hpp"
#include "tests/support/files.hpp"

namespace nadir::testing {
namespace {

namespace fs = std::filesystem;

/// Forty patients whose marker falls and, in every other one, climbs back.
Dataset relapsing_patients() {
  Random random(1, {});
  Cohort cohort{.unit = "g/dL"};
  for (int number = 1; number <= 40; ++number) {
    const double regrowth = (number % 2 == 0 ? 0.012 : 0.002) * std::exp(0.2 * random.normal());
    const double decay = 0.03 * std::exp(0.3 * random.normal());
    const double start = 3 * std::exp(0.2 * random.normal());
    const double resistant = 0.1 * std::exp(0.3 * random.normal());
    Patient& patient = cohort.patients.emplace_back(Patient{std::to_string(number)});
    for (double day = 0; day <= 12 * 28; day += 28) {
      const double mean =
          start * ((1 - resistant) * std::exp(-decay * day) + resistant * std::exp(regrowth * day));
      patient.visits.push_back({day, std::max(0.0, mean + 0.1 * random.normal())});
    }
  }
  return {cohort};
}

EvaluateOptions two_landmarks(const char* replicates) {
  return read_evaluate_options(Settings({{"evaluate.replicates", replicates},
                                         {"evaluate.landmarks", "3,4"},
                                         {"curve.error", "additive"},
                                         {"evaluate.keep_draws", "true"}}));
}

double number_in(const ResultTable& table, std::size_t row, const std::string& column) {
  const auto found = std::ranges::find(table.columns, column);
  return std::get<double>(table.rows.at(row).at(found - table.columns.begin()).value);
}

/// While it lasts, an empty read-only folder is both the working and the temporary one.
class BareFolder {
 public:
  BareFolder() {
    fs::create_directory(path_);
    fs::permissions(path_, fs::perms::owner_read | fs::perms::owner_exec);
    made_ = fs::last_write_time(path_);
    fs::current_path(path_);
    setenv("TMPDIR", path_.c_str(), 1);
  }
  ~BareFolder() {
    setenv("TMPDIR", temporary_.c_str(), 1);
    fs::current_path(working_);
  }

  /// The time would show a file that came and went, where permissions do not bind.
  bool untouched() const { return fs::is_empty(path_) && fs::last_write_time(path_) == made_; }

 private:
  fs::path working_ = fs::current_path();
  fs::path temporary_ = fs::temp_directory_path();
  Scratch scratch_;
  fs::path path_ = scratch_ / "bare";
  fs::file_time_type made_;
};

TEST(Evaluate, ScoresACohortInMemoryAndTouchesNoFile) {
  const BareFolder folder;
  std::vector<double> shares;
  const Context context{
      .on_progress = [&](std::string_view /*task*/, double share) { shares.push_back(share); }};
  const Evaluation evaluation = evaluate(relapsing_patients(), two_landmarks("2"), context);

  EXPECT_THAT(evaluation.findings.verdict, ::testing::Contains("Converged: 4 of 4 fits."));
  EXPECT_EQ(number_in(evaluation.tables.at("at_risk"), 0, "at_risk"), 40);
  const std::size_t population =
      evaluation.scores->options().index_of(StudyModel::population).value();
  EXPECT_GT(evaluation.scores->summary({}, {population}, probability_metric("auc")).mean, 0.8);
  EXPECT_EQ(evaluation.tables.at("fits").rows.size(), 4);

  const ResultTable& forecasts = evaluation.tables.at("forecasts");
  const std::uint64_t seed = evaluation.scores->options().sampler.seed;
  const std::size_t tested =
      bootstrap_split(40, seed, 1).test.size() + bootstrap_split(40, seed, 2).test.size();
  ASSERT_EQ(forecasts.rows.size(), tested * 2 * 4);  // landmarks and models
  for (std::size_t row = 0; row < forecasts.rows.size(); ++row) {
    EXPECT_NEAR(number_in(forecasts, row, "probability"), 0.5, 0.5);
  }
  EXPECT_EQ(shares.front(), 0);
  EXPECT_EQ(shares.back(), 1);
  EXPECT_TRUE(folder.untouched());
}

TEST(Evaluate, OnceCancelledBeginsNoMoreFitsThanItHasThreads) {
  std::stop_source stop;
  std::atomic<int> fits = 0;
  int fits_at_stop = 0;
  const Context context{.threads = 2,
                        .stop = stop.get_token(),
                        .on_progress =
                            [&](std::string_view /*task*/, double /*share*/) {
                              if (fits >= 3 && stop.request_stop()) fits_at_stop = fits;
                            },
                        .draw_sink =
                            [&](const std::string& /*name*/) {
                              ++fits;
                              return std::make_shared<MemoryDraws>();
                            }};
  EXPECT_THROW(evaluate(relapsing_patients(), two_landmarks("1000"), context), Cancelled);
  EXPECT_LE(fits, fits_at_stop + context.threads);
  EXPECT_LT(fits, 10);
}

}  // namespace
}  // namespace nadir::testing
