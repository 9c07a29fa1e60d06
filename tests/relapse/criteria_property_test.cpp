// Random histories under every rule, against the criteria written out in whole numbers.
#include <gtest/gtest.h>

#include <algorithm>
#include <climits>

#include "host/core/random.hpp"
#include "host/models/model_options.hpp"
#include "tests/relapse/histories.hpp"

namespace nadir::testing {
namespace {

struct PlainResult {
  int day = 0;
  int value = 0;  ///< in steps of the criteria's unit
  bool below = false;
  bool partial = false;
  bool flagged = false;
};

struct PlainCriteria {
  std::string name;
  std::string unit;
  double steps = 1;  ///< in the unit
  int rise = 0;      ///< in steps
  bool published = false;

  bool imwg() const { return name.starts_with("imwg"); }

  bool high(int value, int nadir) const {
    if (name == "mmr") return nadir <= rise && value > rise;
    if (name == "recist")
      return nadir == 0 ? value > 0 : value >= nadir + rise && 5 * value >= 6 * nadir;
    if (name == "imwg" && nadir >= 50 && value >= nadir + 10) return true;
    return value >= nadir + rise + (name == "imwg-light-chains" ? 1 : 0) && 4 * value >= 5 * nadir;
  }

  int nadir_of(const std::vector<int>& values) const {
    int nadir = values.front();
    for (std::size_t i = 1; i < values.size(); ++i)
      nadir =
          std::min(nadir, imwg() && !published ? std::max(values[i - 1], values[i]) : values[i]);
    return nadir;
  }
};

struct PlainStanding {
  int nadir = 0;
  std::vector<int> high_days;
  bool progressed = false;
};

PlainStanding plain_standing(const PlainCriteria& criteria,
                             const std::vector<PlainResult>& results) {
  std::size_t start = 0;
  for (std::size_t i = 0; i < results.size() && !results[start].flagged; ++i) {
    if (results[i].day <= 0) start = i;
  }
  const bool recist = criteria.name == "recist";
  std::vector<int> values;
  PlainStanding standing;
  for (std::size_t i = start; i < results.size() && !standing.progressed; ++i) {
    const PlainResult& result = results[i];
    if (criteria.name == "mmr" && result.below && result.value > criteria.rise) continue;
    const int value = result.below && criteria.published && !recist ? 0 : result.value;
    const bool high = !values.empty() && result.day > (criteria.name == "psa" ? 84 : 0) &&
                      criteria.high(value, standing.nadir);
    if (high && (!result.below || (recist && standing.nadir == 0)))
      standing.high_days.push_back(result.day);
    if (!high && !result.partial) standing.high_days.clear();
    if (!result.partial) values.push_back(value);
    if (!values.empty()) standing.nadir = criteria.nadir_of(values);
    const std::vector<int>& days = standing.high_days;
    standing.progressed = recist || criteria.name == "mmr" ? !days.empty()
                          : criteria.imwg()                ? days.size() == 2
                                            : !days.empty() && days.back() - days.front() >= 21;
  }
  if (values.empty()) standing.nadir = INT_MAX;
  return standing;
}

std::vector<PlainResult> random_results(const PlainCriteria& criteria, Random& random) {
  const auto pick = [&](int count) { return static_cast<int>(random.index(count)); };
  std::vector<PlainResult> results;
  int value = pick(2) == 0 ? pick(4 * criteria.rise) : pick(12 * criteria.rise);
  for (int day = -7 * pick(5); results.size() < 14; day += 7 * (1 + pick(3))) {
    value = std::max(0, value + pick(2 * criteria.rise + 1) - criteria.rise);
    results.push_back({day, value, value > 0 && pick(8) == 0});
    results.back().partial = day > 0 && results.size() > 1 && !results.back().below && pick(8) == 0;
  }
  if (PlainResult& early = results[pick(2)]; early.day <= 0) early.flagged = pick(2) == 0;
  return results;
}

Patient patient_with(const std::vector<PlainResult>& results, const PlainCriteria& criteria) {
  Cohort cohort{.patients = {{"A"}}};
  Patient& patient = cohort.patients.front();
  for (const PlainResult& result : results) {
    (result.partial ? patient.partial_sums : patient.visits)
        .push_back({.time = static_cast<double>(result.day),
                    .value = result.value / criteria.steps,
                    .censored = result.below,
                    .baseline = result.flagged});
  }
  prepare_for_curve(cohort, {.baseline_window = 56,
                             .censoring = criteria.published ? Censoring::exact : Censoring::left});
  return cohort.patients.front();
}

TEST(Criteria, AgreeWithPlainWholeNumbersOnRandomHistories) {
  Random random(14, {});
  for (PlainCriteria criteria : std::vector<PlainCriteria>{{"imwg", "g/dL", 10, 5},
                                                           {"imwg", "g/L", 1, 5},
                                                           {"imwg-urine", "mg/24 h", 0.02, 4},
                                                           {"imwg-light-chains", "mg/dL", 0.5, 5},
                                                           {"recist", "cm", 10, 5},
                                                           {"psa", "ng/mL", 2, 4},
                                                           {"mmr", "%", 50, 5}}) {
    for (const bool published : {false, true}) {
      criteria.published = published;
      const ProgressionRule rule = published ? preset(criteria.name, criteria.unit)
                                             : rule_named(criteria.name, criteria.unit);
      int progressed = 0;
      for (int trial = 0; trial < 3000; ++trial) {
        SCOPED_TRACE(criteria.name + (published ? " published " : " ") + std::to_string(trial));
        const std::vector<PlainResult> results = random_results(criteria, random);
        const PlainStanding expected = plain_standing(criteria, results);
        const Standing found = standing_at(rule, patient_with(results, criteria));
        ASSERT_EQ(found.progression.has_value(), expected.progressed);
        ASSERT_EQ(found.high_values, expected.high_days.size());
        ASSERT_EQ(found.nadir,
                  expected.nadir == INT_MAX ? HUGE_VAL : expected.nadir / criteria.steps);
        if (!expected.progressed) continue;
        ASSERT_EQ(found.progression->day, expected.high_days.back());
        ++progressed;
      }
      EXPECT_GT(progressed, 300) << criteria.name;
      EXPECT_LT(progressed, 2700) << criteria.name;
    }
  }
}

}  // namespace
}  // namespace nadir::testing
