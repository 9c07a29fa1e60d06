// What the kernel that conditions on a new patient is given.
#pragma once

#include "kernels/samplers/blocked/state.hpp"

namespace nadir {

/// A new patient has this many chains, side by side in the lanes of one team.
inline constexpr int new_patient_chains = 16;

/// The columns of a draw that follow the patient's effects.
struct NewPatientColumn {
  /// `noise_score` is about the sum of squared standardised residuals, less their number.
  enum { sigma, proportional, noise_score, acceptance_rate, diverging, count };
};

struct NewPatientView {
  /// As a fit of one chain, whose patients are copies of the new one: a copy for each chain here.
  BlockedView fit;
  CurveKind curve = CurveKind::biexponential;
  const float* population = nullptr;  ///< [draw][max_shared], in the order of SharedIndex
  const float* offsets = nullptr;     ///< [effect][draw]: x . beta; null without covariates
  int population_draws = 0;
  Reals chosen;         ///< packs of one field: the population draw that each chain holds
  double log_heat = 0;  ///< early in warm-up, the noise is this much wider on the log scale
};

struct NewPatientKernel;

}  // namespace nadir
