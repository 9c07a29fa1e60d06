// One fit's patients and priors, packed for kernels. Values are in units of the scale s.
#pragma once

#include "kernels/models/population.hpp"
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
  ErrorModel error = ErrorModel::additive;
  Baseline baseline = Baseline::pooled;
  PopulationPrior prior;
};

/// Positions in the vector of shared parameters, for a curve with `effects` effects.
struct SharedIndex {
  int effects;

  constexpr int alpha(int effect) const { return effect; }
  constexpr int log_omega(int effect) const { return effects + effect; }
  constexpr int log_sigma() const { return 2 * effects; }
  constexpr int log_proportional() const { return 2 * effects + 1; }
  constexpr int size() const { return 2 * effects + 2; }
  /// Only combined error has the last one.
  constexpr int used(ErrorModel error) const {
    return size() - (error == ErrorModel::combined ? 0 : 1);
  }
};

inline constexpr int max_shared = SharedIndex{max_effects}.size();
using SharedVector = std::array<double, max_shared>;

}  // namespace nadir
