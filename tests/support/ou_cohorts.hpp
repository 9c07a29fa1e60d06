// Small simulated cohorts for the tests of the Ornstein-Uhlenbeck models.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "host/models/ou/ou_model.hpp"
#include "host/options/ou_options.hpp"

namespace nadir::testing {

inline OuModel default_ou_model(OuKind kind) { return read_ou_model(Settings(), kind); }

/// One patient for each entry of `visits`. Gaps run from 1e-9 years to several.
inline OuCohort ragged_ou_cohort(const OuModel& model, const std::vector<int>& visits, int groups) {
  OuCohort cohort{.groups = {}};
  for (int group = 0; group < groups; ++group) cohort.groups.push_back(std::to_string(group));
  Random random(5, {});
  const OuParameters truth = draw_ou_prior(model, groups, visits.size(), random);
  for (std::size_t i = 0; i < visits.size(); ++i) {
    OuSeries series{"P" + std::to_string(i), static_cast<int>(i * 7 % groups), {0.0}};
    for (int j = 1; j < visits[i]; ++j) {
      series.years.push_back(series.years.back() +
                             (j == 2 ? 1e-9 : 0.1 * std::exp(2 * random.normal())));
    }
    OuProcess process = truth.process(i, series.group);
    process.tau = 0.2 * model.unit;
    series.values =
        simulate_ou_values(model, process, series.years, model.origin + model.unit, random);
    cohort.series.push_back(series);
  }
  return cohort;
}

}  // namespace nadir::testing
