// Each move of the blocked sampler leaves the posterior invariant.
//
// Parameters drawn from the prior are an exact posterior draw given the data simulated from them
// (Geweke 2004). So over many cohorts, a move that starts there changes no statistic's mean.
#include <gtest/gtest.h>

#include <map>

#include "host/core/statistics.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/curve_fits.hpp"

namespace nadir {
namespace {

using testing::CurveCase;
using testing::PriorDraw;

constexpr SweepPlan no_moves{false, false, false, false, false, 0, false, {}, 0, 0};

/// One chain, tuned on the data alone, that can be put at the truth and read back.
class ChainAtTruth {
 public:
  ChainAtTruth(const PriorDraw& truth, const CurveFit& fit, std::uint32_t seed)
      : truth_(truth),
        backend_{cuda_usable() ? Target::cuda : usable_cpu_targets().back(), Precision::float64},
        chains_(backend_, testing::short_run(1, 160), {seed, 0}, fit, {}),
        members_(PackedCohort(backend_, fit).members()),
        at_{fit.model.curve.size()} {
    testing::warm_up(chains_, backend_.target);
    if (view().plan.mode_jumps) add_second_modes();
    download();
  }

  void reset() {
    chain_.shared = truth_.shared;
    chain_.shrinkage = truth_.shrinkage;
    for (int i = 0; i < view().cohort.patients; ++i) {
      for (int k = 0; k < at_.effects; ++k) {
        state(i, at_.theta() + k) = truth_.theta[members_[i]].at(k);
        state(i, at_.offset() + k) = truth_.offset[members_[i]].at(k);
      }
    }
    for (int r = 0; r < view().design.regressions; ++r) {
      std::copy_n(truth_.beta.at(r).begin(), view().design.columns, columns(r, ColumnArray::beta));
      std::copy_n(truth_.log_lambda.at(r).begin(), view().design.columns,
                  columns(r, ColumnArray::log_lambda));
    }
    testing::upload(backend_, view().chain_states, {chain_});
    testing::upload(backend_, view().states, states_);
    if (!regressions_.empty()) testing::upload(backend_, view().regressions, regressions_);
  }

  /// Sweeps that record nothing: all of them are lead-in.
  void sweep(const SweepPlan& plan, int sweeps) {
    view().plan = plan;
    const Tasks tasks = chains_.sample({.draws = 0}, 1);
    view().lead_in = sweeps;
    view().first_sweep = next_sweep_;
    next_sweep_ += sweeps;
    run_tasks(backend_.target, tasks);
    download();
  }

  /// Bounded or light-tailed, so that their means are about normal.
  std::vector<double> statistics() {
    sweep(no_moves, 0);
    const SharedIndex index{at_.effects};
    std::vector<double> values(chain_.shared.begin(),
                               chain_.shared.begin() + index.used(view().cohort.error));
    const auto add_patient_mean = [&](auto statistic) {
      values.push_back(0);
      for (int i = 0; i < view().cohort.patients; ++i) values.back() += statistic(i);
    };
    add_patient_mean([&](int i) { return state(i, at_.fit()); });
    for (int k = 0; k < at_.effects; ++k) {
      const auto z = [&](int i) {
        return (state(i, at_.theta() + k) - state(i, at_.offset() + k) -
                chain_.shared.at(index.alpha(k))) /
               std::exp(chain_.shared.at(index.log_omega(k)));
      };
      add_patient_mean(z);
      add_patient_mean([&](int i) { return z(i) * z(i); });
    }
    for (int r = 0; r < view().design.regressions; ++r) {
      values.insert(values.end(),
                    {chain_.shrinkage.at(r).log_tau, chain_.shrinkage.at(r).log_c2, 0, 0});
      for (int j = 0; j < view().design.columns; ++j) {
        values[values.size() - 2] += columns(r, ColumnArray::log_lambda)[j];
        values.back() += std::log(std::abs(columns(r, ColumnArray::beta)[j]));
      }
    }
    return values;
  }

 private:
  BlockedView& view() { return chains_.view()[0]; }
  /// Few of these histories have two modes, and the jump must be right for any that it is told of.
  /// So a patient with one is given another nearby, of a different shape and mass.
  void add_second_modes() {
    const ModeFields fields{at_.effects};
    auto modes = testing::download(backend_, view().modes,
                                   std::size_t(fields.size()) * view().padded_patients);
    for (int i = 0; i < view().cohort.patients; ++i) {
      const auto mode = [&](int place, int field) -> double& {
        return modes[packed_index(i, place * fields.each() + field, fields.size(),
                                  backend_.width())];
      };
      const int mass = fields.each() - 1;
      if (std::isfinite(mode(1, mass))) continue;
      for (int field = 0; field < mass; ++field)
        mode(1, field) = field < at_.effects ? mode(0, field) + 0.03 : 0.7 * mode(0, field);
      mode(1, mass) = mode(0, mass) - 3;
    }
    testing::upload(backend_, view().modes, modes);
  }

  void download() {
    chain_ = testing::download(backend_, view().chain_states, 1)[0];
    states_ = testing::download(backend_, view().states,
                                std::size_t(at_.size()) * view().padded_patients);
    if (view().design.regressions == 0) return;
    regressions_ = testing::download(backend_, view().regressions,
                                     view().design.regressions * view().regression_size());
  }
  double& state(int patient, int field) {
    return states_[packed_index(patient, field, at_.size(), backend_.width())];
  }
  double* columns(int r, std::size_t array) {
    return &regressions_[r * view().regression_size() + array * view().padded_columns];
  }

  const PriorDraw& truth_;
  Backend backend_;
  BlockedChains chains_;
  std::vector<std::size_t> members_;
  StateFields at_;
  BlockedChain chain_;
  std::vector<double> states_;
  std::vector<double> regressions_;
  std::uint32_t next_sweep_ = 1000;
};

std::map<std::string, SweepPlan> single_moves(const CurveCase& kind) {
  std::map<std::string, SweepPlan> plans;
  const auto plan = [&](const char* name) -> SweepPlan& { return plans[name] = no_moves; };
  plan("trajectory").trajectory = true;
  plan("population jump").population_jump = true;
  plan("held jump").short_history = 100;
  plan("rate jump").rate_jump = true;
  plan("population draw").population_draw = true;
  plan("non-centred").funnel = {INFINITY, 0.3, 0.8, INFINITY};
  plan("noise").noise_step = 1;
  plan("carry").carry_steps = 2;
  if (kind.error.tails == Tails::student || kind.error.false_zeros)
    plan("mode jump").mode_jumps = true;
  if (kind.covariates == 0) return plans;
  plan("coefficients").coefficients = true;
  plan("slab").slab = true;
  plan("ladder").ladder_spacing = 0.5;
  return plans;
}

struct Drift {
  double largest_z = 0;
  double largest_sd = 0;   ///< of a statistic's change; 0 if the move does nothing
  double share_moved = 0;  ///< of the cohorts
};

/// `mistake` changes the model that is fitted, but not the one that made the data.
std::map<std::string, Drift> drifts(const CurveCase& kind, std::uint32_t cohorts,
                                    void (*mistake)(ModelSpec&)) {
  std::map<std::string, std::vector<std::vector<double>>> changes;
  for (std::uint32_t seed = 0; seed < cohorts; ++seed) {
    const PriorDraw truth(kind, {1, 2, 3, 3, 4, 5, 6, 6}, seed);
    CurveFit fit = truth.fit;
    mistake(fit.model);
    ChainAtTruth chain(truth, fit, seed);
    for (const auto& [name, plan] : single_moves(kind)) {
      chain.reset();
      const std::vector<double> before = chain.statistics();
      chain.sweep(plan, 12);
      const std::vector<double> after = chain.statistics();
      changes[name].resize(after.size());
      for (std::size_t i = 0; i < after.size(); ++i)
        changes[name][i].push_back(after[i] - before[i]);
    }
  }
  std::map<std::string, Drift> result;
  for (const auto& [name, statistics] : changes) {
    Drift& drift = result[name];
    for (const std::vector<double>& values : statistics) {
      const double sd = standard_deviation(values);
      if (sd < 1e-6) continue;
      const auto moved = static_cast<double>(
          std::ranges::count_if(values, [](double change) { return std::abs(change) > 1e-6; }));
      drift = {std::max(std::abs(mean(values)) / sd * std::sqrt(cohorts), drift.largest_z),
               std::max(sd, drift.largest_sd), std::max(moved / cohorts, drift.share_moved)};
    }
  }
  return result;
}

class Invariance : public ::testing::TestWithParam<CurveCase> {};

TEST_P(Invariance, EachMoveAloneMovesButDriftsNowhere) {
  for (const auto& [name, drift] : drifts(GetParam(), 1200, [](ModelSpec&) {})) {
    EXPECT_LT(drift.largest_z, 4.5) << name;
    EXPECT_GT(drift.largest_sd, 0.2) << name;
    EXPECT_GT(drift.share_moved, 0.25) << name;
  }
}

std::vector<CurveCase> invariance_cases() {
  using enum ErrorScale;
  using enum Tails;
  return {{.covariates = 3},
          {.error = {combined}, .covariates = 2},
          {"stein-fojo", {lognormal}},
          {.curve = "claret", .error = {proportional}, .covariates = 2},
          {"biexponential", {additive, student}},
          {"stein-fojo", {proportional, student}},
          {"claret", {lognormal, student}},
          {"biexponential", {combined, student, testing::case_limit, true}},
          {"stein-fojo", {additive, normal, testing::case_limit, true}}};
}

INSTANTIATE_TEST_SUITE_P(Models, Invariance, ::testing::ValuesIn(invariance_cases()));

TEST(InvarianceCheck, CatchesAWrongPrior) {
  auto found = drifts({.covariates = 3}, 1200, [](ModelSpec& model) {
    model.population.omega[0].centre += std::log(0.5);
    model.population.horseshoe.expected = 2;
  });
  for (const char* name : {"population draw", "non-centred", "carry", "ladder"})
    EXPECT_GT(found[name].largest_z, 4.5) << name;
}

}  // namespace
}  // namespace nadir
