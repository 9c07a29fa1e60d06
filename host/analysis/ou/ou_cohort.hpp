// A cohort as the Ornstein-Uhlenbeck models see it, from data or simulated: one value a day, in
// years, and in groups.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/data/dataset.hpp"
#include "host/engine/context.hpp"
#include "host/models/ou/ou_model.hpp"

namespace nadir {

struct OuCohortOptions {
  double same_day = 0;          ///< days
  bool times_certain = false;   ///< their unit, or `same_day`, was stated: crowded days are meant
  std::string group;            ///< the column of groups; empty for one group
  bool group_required = false;  ///< otherwise, a table without that column gives one group
  std::size_t max_groups = 0;
  bool censored_at_limit = false;  ///< otherwise, a censored value is refused
};

/// Averages the values within `same_day` days of the first of them, and their times.
OuSeries daily_series(const Patient& patient, double same_day);

/// Every patient with two or more days, in one group. The others move from `cohort.patients` to
/// `cohort.left_out`. Throws InputError if there is none.
OuCohort ou_schedules(Cohort& cohort, const OuCohortOptions& options);

/// The same, for a fit: with censoring checked, and with the groups of the patient table in `data`,
/// or else of its measurements. A patient whose group is blank is left out and listed.
OuCohort prepare_for_ou(Cohort& cohort, const Dataset& data, const OuCohortOptions& options);

struct OuDesign {
  OuModel model;
  std::uint64_t seed = 0;
  int size = 0;
  int visits = 0;             ///< a patient has from 2 to this many
  double spacing = 0;         ///< the mean gap, in days
  std::vector<double> first;  ///< the mean and SD of the first value
  OuParameters truth;         ///< without the patients' levels
};

struct SimulatedSeries : OuSeries {
  std::vector<double> days;  ///< the times, which are whole days
  double mu = 0;
};

/// Gives `sink` one patient at a time.
Findings simulate_ou(const OuDesign& design,
                     const std::function<void(const SimulatedSeries&)>& sink,
                     const Context& context = {});

}  // namespace nadir
