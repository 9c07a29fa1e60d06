// What the blocked sampler keeps, as both host and kernels see it.
#pragma once

#include "kernels/math/philox.hpp"
#include "kernels/samplers/curve_record.hpp"

namespace nadir {

/// The fields of a patient in one chain.
struct StateFields {
  int effects;

  constexpr int theta() const { return 0; }
  constexpr int fit() const { return effects; }  ///< the Likelihood at theta
  constexpr int point_size() const { return 2 * effects + 1 + max_noise_parameters; }
  constexpr int candidate() const { return point_size(); }   ///< another theta and fit
  constexpr int offset() const { return 2 * point_size(); }  ///< x . beta for each effect
  constexpr int log_step() const { return offset() + effects; }
  constexpr int saved_draw() const { return log_step() + 1; }  ///< see SavedPopulation
  constexpr int size() const { return saved_draw() + 1; }
};

/// What warm-up learns about a patient, for all the chains of a fit.
struct TuningFields {
  int effects;

  constexpr int shear() const { return 0; }
  constexpr int centre() const { return triangle_size(effects - 1) - 1; }
  constexpr int metric() const { return centre() + effects; }
  constexpr int factor() const { return metric() + triangle_size(effects); }
  /// The Factor of the inverse covariance of the first two effects.
  constexpr int rates() const { return factor() + triangle_size(effects); }
  /// For NUTS: the patient's usual population mean, and how far each effect follows that mean.
  constexpr int usual_mean() const { return rates() + triangle_size(2); }
  constexpr int following() const { return usual_mean() + effects; }
  /// The affine field of each shared parameter: `features` coefficients.
  constexpr int flow(int parameter) const { return following() + effects + parameter * features(); }
  constexpr int features() const { return effects + triangle_size(effects); }
  constexpr int size() const { return flow(SharedIndex{effects}.size()); }
};

/// A warm-up draw of a patient, kept to adapt to.
struct WarmupFields {
  int effects;

  constexpr int theta() const { return 0; }
  constexpr int gradient() const { return effects; }
  constexpr int scores() const { return 2 * effects; }
  constexpr int size() const { return scores() + SharedIndex{effects}.size(); }
};

inline constexpr int most_modes = 4;

/// A patient's known modes, heaviest first: each a centre, a Factor and a log mass.
struct ModeFields {
  int effects;

  constexpr int each() const { return effects + triangle_size(effects) + 1; }
  constexpr int size() const { return most_modes * each(); }
};

/// How many values of tau are weighed at once.
inline constexpr int ladder_rungs = 5;

/// Arrays over the columns, for each chain and regression.
struct ColumnArray {
  enum {
    beta,
    log_lambda,
    next_beta,
    next_log_lambda,
    projection,
    variance,
    next_variance,
    threshold,
    noise,
    rungs,
    count = rungs + ladder_rungs
  };
};

/// Arrays over the patients, likewise.
struct PatientArray {
  enum { residual, rungs, count = rungs + ladder_rungs };
};

struct BlockedChain {
  SharedVector shared{};
  Shrinkages shrinkage{};
  double log_step = 0;  ///< of the population's trajectory
  SharedVector mean{};  ///< of `shared`, over the last window of warm-up
};

/// The counters that tell a sweep's random numbers apart.
struct BlockedMove {
  static constexpr std::uint32_t most_held_jumps = 2;
  static constexpr std::uint32_t mode_jumps = 2;
  enum : std::uint32_t {
    momentum,
    patient_choices,
    population_jump,
    held_jump,
    held_normals = held_jump + most_held_jumps,
    rate_jump = held_normals + most_held_jumps,
    population,
    non_centred,
    noise,
    carry,
    carry_choices,
    slab,
    ladder,
    mode_choices,
    mode_normals = mode_choices + mode_jumps,
    mode_start = mode_normals + mode_jumps,
    saved_draw,
    marginal,                // and the next
    columns = marginal + 2,  // one for each regression
  };
};

/// Settling leaves the posterior's law aside, to bring the noise down from a wide start gradually.
enum class Phase { settle, adapt, sample };

/// Which moves a sweep makes. Each leaves the posterior invariant by itself.
struct SweepPlan {
  bool trajectory = true;
  bool population_jump = true;
  bool rate_jump = true;
  bool coefficients = true;
  bool slab = true;
  double ladder_spacing = 0.35;  ///< in log tau; about its SD given the lambdas
  bool population_draw = true;
  /// For each effect, the omega below which the non-centred move is made.
  std::array<double, max_effects> funnel{};
  double noise_step = 0;  ///< the longest random-walk step of log sigma
  int carry_steps = 2;
  std::uint32_t held_jumps = 0;
  int short_history = -1;  ///< packs with at most this many visits make the most held jumps
  bool mode_jumps = false;
  int regression_passes = 1;  ///< of coefficients, slab and ladder
};

/// A new patient has this many chains, side by side in the lanes of one team.
inline constexpr int new_patient_chains = 16;

/// For a new patient, the fit's "patients" are copies, one for each chain, and each holds one of
/// the saved draws of the population. Those are equally likely before the patient's data, and the
/// data reweight them, so the target is the posterior of a joint refit.
struct SavedPopulation {
  int draws = 0;                   ///< 0 in a cohort's fit
  const float* shared = nullptr;   ///< [draw][max_shared]
  const float* offsets = nullptr;  ///< [draw][effect]: x . beta; null without covariates
  int copies = 1;  ///< 1 if the patients are not copies, and the chains are as in a fit
};

struct BlockedView {
  CohortView cohort;
  DesignView design;
  SavedPopulation saved;
  CurveColumns columns;
  RandomKey key{};
  int chains = 0;
  int padded_patients = 0;
  int padded_columns = 0;

  BlockedChain* chain_states = nullptr;
  Reals states;       ///< for each chain, packs of StateFields
  Reals regressions;  ///< for each chain and regression, the ColumnArrays, then the PatientArrays
  Reals tuning;       ///< packs of TuningFields
  Reals modes;        ///< packs of ModeFields
  Reals warmup;       ///< for each warm-up draw of the window, packs of WarmupFields

  /// A standard normal p moves the shared parameters by the sum of p[i] directions[i]. They are
  /// lower triangular.
  std::array<SharedVector, max_shared> directions{};
  /// The omega at which the patients' metrics were learned.
  std::array<double, max_effects> usual_omega{};
  double target_acceptance = 0;
  SweepPlan plan;

  // The window: `draws` times, `thin` sweeps and then a draw.
  Phase phase = Phase::sample;
  std::uint32_t first_sweep = 0;
  int lead_in = 0;  ///< sweeps before those
  int draws = 0;
  int thin = 1;
  float* output = nullptr;  ///< [chain][draw][output_columns], when sampling
  int output_columns = 0;
  int kept_chains = 0;  ///< whose draws are kept to adapt to, in warm-up

  constexpr std::size_t regression_size() const {
    return std::size_t{ColumnArray::count} * padded_columns +
           std::size_t{PatientArray::count} * padded_patients;
  }
};

/// Each includes those before it. Early windows are too far from the posterior for more than a
/// metric.
enum class Adapt { nothing, metric, shear, fields };
enum class Stranded { replace, keep };

/// Sums over patients.
struct Information {
  /// Of E[G G'], G being a patient's force in a carry.
  Symmetric<double, max_shared> carry;
  /// Of (1 - following)^2: in effect, how many patients' data speak of each omega.
  std::array<double, max_effects> informed{};
};

/// Whole packs on any target. It is fixed, so that sums ignore the thread count.
inline constexpr int slice_patients = 128;

struct AdaptationView {
  const BlockedView* fit = nullptr;
  Adapt adapt = Adapt::metric;
  Stranded stranded = Stranded::keep;
  int mode_starts = 0;  ///< the random starts of a ModeSearch

  Information* information = nullptr;  ///< for each slice of the patients
};

struct MarginalView {
  const BlockedView* fit = nullptr;
  int draws = 0;  ///< a multiple of 4
  Reals log_likelihoods;
};

/// In the order of the draws' columns.
struct BlockedStatistic {
  /// For a new patient, `lp` is the score of the noise's scale: about the sum of squared
  /// standardised residuals, less their number.
  enum { lp, acceptance_rate, overflows, diverging, count };
};

}  // namespace nadir
