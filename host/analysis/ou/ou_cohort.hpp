// A cohort as the Ornstein-Uhlenbeck models see it: one value a day, in years, and in groups.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "host/analysis/ou/ou_model.hpp"
#include "host/data/cohort.hpp"

namespace nadir {

struct OuSeries {
  std::string id;
  int group = 0;
  std::vector<double> years;  ///< strictly increasing; two or more in a fit
  std::vector<double> values;

  std::size_t transitions() const { return years.size() - 1; }
};

struct OuCohort {
  std::vector<OuSeries> series;
  std::vector<std::string> groups{"all"};
  std::size_t averaged = 0;  ///< rows that were merged into another of the same day

  std::size_t transitions() const;
};

/// Averages the values within `same_day` days of the first of them, and their times.
OuSeries daily_series(const Patient& patient, double same_day);

/// Every patient with two or more days, in one group. The others move from `cohort.patients` to
/// `cohort.left_out`. Throws InputError if there is none.
OuCohort ou_schedules(Cohort& cohort, const Settings& settings);

/// The same, for a fit: with censoring checked, and with the groups of the patient file, or else of
/// the measurements' own file. A patient whose group is blank is left out and listed.
OuCohort prepare_for_ou(Cohort& cohort, const Settings& settings);

/// Settles an "auto" origin and unit. Priors for values near 1 would overrule values near 1,000.
void suit_ou_scale(OuModel& model, const OuCohort& cohort, const Settings& settings);

}  // namespace nadir
