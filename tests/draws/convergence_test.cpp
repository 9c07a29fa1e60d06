// The convergence rule, role by role.
#include "host/diagnostics/diagnostics.hpp"

#include <gmock/gmock.h>

#include "tests/draws/series.hpp"

namespace nadir::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr ConvergenceRule usual_rule{1.01, 400, 1.05, 100, 0.99, 0.01};

Summary judged(const std::string& name, Role role, double r_hat, double bulk, double tail) {
  return {
      .variable = name, .role = role, .sd = 1, .ess_bulk = bulk, .ess_tail = tail, .r_hat = r_hat};
}

TEST(Convergence, PassesAtItsLimitsWithAnEffortOfAtMostOne) {
  const Verdict verdict = judge_summaries({judged("sigma", Role::shared, 1.01, 400, 400),
                                           judged("mu[1]", Role::individual, 1.01, 100, 100),
                                           judged("half_life", Role::derived, 3, 2, 2)},
                                          usual_rule);
  EXPECT_TRUE(verdict.converged);
  EXPECT_LE(verdict.effort, 1);
}

TEST(Convergence, NamesShortfallsWorstFirstAndAsksForTheDrawsNeeded) {
  const Verdict verdict = judge_summaries({judged("sigma", Role::shared, 1.02, 900, 900),
                                           judged("mu[1]", Role::individual, 1, 500, 20)},
                                          usual_rule);
  EXPECT_FALSE(verdict.converged);
  EXPECT_DOUBLE_EQ(verdict.effort, 5);
  EXPECT_THAT(verdict.shortfalls, ElementsAre(HasSubstr("mu[1] has a tail ESS of 20"),
                                              HasSubstr("sigma has R-hat 1.02")));
}

TEST(Convergence, AllowsOneEffectInAHundredAboveTheTighterRHat) {
  std::vector<Summary> effects(200, judged("mu", Role::individual, 1, 500, 500));
  effects[0].r_hat = effects[1].r_hat = 1.04;
  EXPECT_TRUE(judge_summaries(effects, usual_rule).converged);
  effects[2].r_hat = 1.02;
  EXPECT_THAT(judge_summaries(effects, usual_rule).shortfalls, ElementsAre(HasSubstr("3 of 200")));
}

TEST(Convergence, NeverPassesConstantFrozenMissingOrTooFewDraws) {
  const Series good = autoregression(4, 1000, 0);
  ASSERT_TRUE(judge_fit(*store_of({good}), usual_rule).converged);
  const Series constant = mapped(good, [](auto, auto, auto) { return 2.5; });
  const Series frozen = mapped(good, [](auto, std::size_t chain, auto) { return 0.1 * chain; });
  const Series missing = mapped(good, [](auto, auto, auto) { return std::nan(""); });
  for (const Series& bad : {constant, frozen, missing, autoregression(4, 3, 0), Series(4)}) {
    const Verdict verdict = judge_fit(*store_of({bad}), {1.01, 0, 1.05, 0, 0.99, 0.01});
    EXPECT_FALSE(verdict.converged);
    EXPECT_EQ(verdict.effort, hopeless_effort);
  }
}

TEST(Convergence, JudgesThePosteriorOrOnlyTheColumnsAskedFor) {
  const DrawLayout layout{{{"lp", Role::statistic},
                           {"alpha", Role::shared, "effect", {"a", "b"}},
                           {"stuck", Role::shared}}};
  const Series good = autoregression(4, 1000, 0);
  MemoryDraws store;
  fill_store(store, layout, {good, good, good, autoregression(4, 1000, 0.999)});
  const Verdict whole = judge_fit(store, usual_rule);
  EXPECT_EQ(whole.summaries.size(), 3);
  EXPECT_FALSE(whole.converged);
  const Verdict part = judge_columns(store, usual_rule, columns_of(layout, {"alpha", "absent"}));
  EXPECT_TRUE(part.converged);
  EXPECT_EQ(part.summaries.at(1).variable, "alpha[b]");
}

}  // namespace
}  // namespace nadir::testing
