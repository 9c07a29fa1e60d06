// One fit's patients and priors, packed for kernels. Values are in units of the scale s.
#pragma once

#include "kernels/models/population/shared.hpp"
#include "kernels/teams/call.hpp"

namespace nadir {

/// A pack's visits: `exact` rows from `first`, then `censored` rows. A row holds one visit of each
/// patient of the pack; a patient who has no more has time 0 and value NaN.
struct PackRows {
  int first = 0;
  int exact = 0;
  int censored = 0;
};

struct VisitField {
  enum { time, value, count };  // the value's logarithm, for lognormal error
};

struct PatientField {
  enum {
    exact_visits,
    first_time,
    last_time,
    anchor,        // log of the first value, for Baseline::first_value
    log_constant,  // what the likelihood leaves out, in the values' own unit
    count
  };
};

struct CohortView {
  int patients = 0;
  const PackRows* packs = nullptr;
  Reals visits;   ///< a pack of VisitField for each row
  Reals details;  ///< packs of PatientField
  int curve = 0;  ///< in the registry
  std::array<Transform, max_effects> transforms{};
  std::array<Rate, max_effects> rates{};
  ErrorFamily error;
  Baseline baseline = Baseline::pooled;
  std::array<Prior, max_shared> priors{};
};

}  // namespace nadir
