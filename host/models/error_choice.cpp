#include "host/models/error_choice.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/core/random.hpp"
#include "host/core/statistics.hpp"
#include "host/data/units.hpp"
#include "host/models/blocked_chains.hpp"

namespace nadir {
namespace {

constexpr int pilot_chains = 2;
constexpr int pilot_warmup = 200;
constexpr int importance_draws = 256;
constexpr std::uint32_t pilot_stream = 0xE4404;

/// What each departure from the plainest family must gain in log density: one for the optimism of a
/// fitted parameter, and the rest for chance and Monte Carlo error.
constexpr double price_of_departure = 4;

/// The limits tried for bare zeros are these quantiles of the positive values.
constexpr std::array limit_quantiles{0.0, 0.05, 0.15};

/// A short fit without covariates: see BlockedChains::marginal_likelihoods.
std::pair<Population, std::vector<double>> run_pilot(const ModelSpec& model,
                                                     std::span<const Patient* const> patients,
                                                     SamplerSettings sampler, int draws,
                                                     const Context& context) {
  sampler.chains = pilot_chains;
  sampler.warmup = pilot_warmup;
  CurveFit fit{model};
  for (const Patient* patient : patients)
    fit.members.push_back({.patient = patient, .recorded = false});
  Backend backend{context.device.cpu_target, sampler.precision.value_or(Precision::float32)};
  for (;; backend.precision = Precision::float64) {
    BlockedChains chains(backend, sampler, derive_key(sampler.seed, {pilot_stream}), fit, {});
    for (Tasks tasks = chains.warm_up(); !tasks.empty(); tasks = chains.warm_up()) {
      context.throw_if_cancelled();
      run_tasks(backend.target, tasks);
    }
    if (sampler.precision || chains.precise_enough()) return chains.marginal_likelihoods(draws);
  }
}

struct Pilot {
  ErrorFamily family;
  std::vector<double> log_likelihoods;  ///< each patient's, with their effects integrated out
  double sigma = 0;

  double total() const {
    const double sum = std::accumulate(log_likelihoods.begin(), log_likelihoods.end(), 0.0);
    return std::isnan(sum) ? -HUGE_VAL : sum;
  }
  double merit() const {
    return total() - price_of_departure * (family.parameters() + (family.zero_limit > 0 ? 1 : 0) +
                                           (family.tails == Tails::student ? 1 : 0));
  }
};

class ErrorSearch {
 public:
  ErrorSearch(const ModelOptions& options, std::span<const Patient* const> patients,
              std::string_view unit, const SamplerSettings& sampler, const Context& context)
      : options_(options), patients_(patients), unit_(unit), sampler_(sampler), context_(context) {
    for (const Patient* patient : patients) {
      for (const Visit& visit : patient->visits) {
        if (visit.value == 0) ++(visit.censored ? bare_zeros_ : exact_zeros_);
        if (visit.value > 0) positives_.push_back(visit.value);
      }
    }
    std::ranges::sort(positives_);
  }

  /// One choice at a time, from a family that is wide enough for no outlier to sway the others.
  ModelChoice run() {
    const ErrorOptions& asked = options_.error;
    // With nothing but zeros there is nothing to weigh.
    if (positives_.empty()) return {model_spec(options_, asked.plainest(), patients_, unit_)};
    best_ = {asked.scale.value_or(ErrorScale::combined), asked.tails.value_or(Tails::student),
             convert_value(asked.zero_limit.value_or(0), options_.unit_factor),
             asked.false_zeros.value_or(false)};
    if (asked.wide_ratio) best_.scale = scale_by_range(*asked.wide_ratio);
    best_ = with_scale(best_.scale);
    // Normal tails are tried early since their pilots are quicker, and again once the rest is
    // known.
    if (!asked.tails) consider(changed(&ErrorFamily::tails, Tails::normal));
    // False zeros would be outliers, and so would have kept the heavy tails.
    const bool outliers = asked.tails || best_.tails == Tails::student;
    if (bare_zeros_ > 0 && outliers && !asked.false_zeros)
      consider(changed(&ErrorFamily::false_zeros, true));
    if (bare_zeros_ > 0 && !asked.zero_limit) choose_limit();
    if (!asked.scale && !asked.wide_ratio) choose_scale();
    if (!asked.tails) consider(changed(&ErrorFamily::tails, Tails::normal));

    ModelChoice choice{model_spec(options_, best_, patients_, unit_)};
    for (const Pilot& other : pilots_) choice.evidence.push_back(against_best(other));
    std::ranges::stable_sort(choice.evidence, std::greater(), &WeighedError::difference);
    return choice;
  }

 private:
  template <class Value>
  ErrorFamily changed(Value ErrorFamily::* member, Value value) const {
    ErrorFamily family = best_;
    family.*member = value;
    return family;
  }

  /// An error that vanishes with the curve has no place for a zero, unless that has a limit.
  ErrorFamily with_scale(ErrorScale scale) const {
    ErrorFamily family = changed(&ErrorFamily::scale, scale);
    if (family.vanishes() && bare_zeros_ > 0 && family.zero_limit == 0 &&
        !options_.error.zero_limit)
      family.zero_limit = positives_.front();
    return family;
  }

  ErrorScale scale_by_range(double wide_ratio) const {
    if (!(quantile(positives_, 0.95) > wide_ratio * quantile(positives_, 0.05)))
      return ErrorScale::additive;
    return bare_zeros_ + exact_zeros_ > 0 ? ErrorScale::combined : ErrorScale::lognormal;
  }

  void choose_limit() {
    for (const double share : limit_quantiles) {
      const double limit =
          positives_[static_cast<std::size_t>(share * static_cast<double>(positives_.size()))];
      // A limit that is lost in the noise changes nothing.
      if (limit <= best_.zero_limit || limit < pilot(best_).sigma / 2) continue;
      if (!consider(changed(&ErrorFamily::zero_limit, limit))) return;
    }
  }

  /// Combined error holds the next two. Where the proportional part adds nothing, neither does a
  /// logarithm.
  void choose_scale() {
    if (consider(with_scale(ErrorScale::additive)) || exact_zeros_ > 0) return;
    const ErrorFamily lognormal = with_scale(ErrorScale::lognormal);
    if (bare_zeros_ > 0 && lognormal.zero_limit == 0) return;
    consider(with_scale(ErrorScale::proportional));
    consider(lognormal);
  }

  bool consider(const ErrorFamily& family) {
    const double to_beat = pilot(best_).merit();
    if (!(pilot(family).merit() > to_beat)) return false;
    best_ = family;
    return true;
  }

  const Pilot& pilot(const ErrorFamily& family) {
    const auto known = std::ranges::find(pilots_, family, &Pilot::family);
    if (known != pilots_.end()) return *known;
    const ModelSpec model = model_spec(options_, family, patients_, unit_);
    const auto [population, log_likelihoods] =
        run_pilot(model, patients_, sampler_, importance_draws, context_);
    Pilot& made = pilots_.emplace_back(Pilot{family, log_likelihoods});
    if (family.has_sigma() && family.scale != ErrorScale::lognormal)
      made.sigma = population.noise(model).scale(0);
    charge_for_small_values(made);
    return made;
  }

  /// A limit may lie above some measured values. Then only a share of the results under it are
  /// reported as 0, and the probabilities must say so to add up to no more than 1.
  void charge_for_small_values(Pilot& pilot) const {
    const auto is_small = [&](const Visit& visit) {
      return !visit.censored && visit.value < pilot.family.zero_limit;
    };
    double small = 0;
    for (const Patient* patient : patients_)
      small += static_cast<double>(std::ranges::count_if(patient->visits, is_small));
    const double reported = small / (small + bare_zeros_);
    for (std::size_t i = 0; small > 0 && i < patients_.size(); ++i) {
      for (const Visit& visit : patients_[i]->visits) {
        if (is_small(visit)) pilot.log_likelihoods[i] += std::log(reported);
        if (visit.limit_unknown()) pilot.log_likelihoods[i] += std::log1p(-reported);
      }
    }
  }

  WeighedError against_best(const Pilot& other) {
    const Pilot& best = pilot(best_);
    std::vector<double> differences = other.log_likelihoods;
    for (std::size_t i = 0; i < differences.size(); ++i) differences[i] -= best.log_likelihoods[i];
    return {other.family,
            other.total() - best.total() + best_.parameters() - other.family.parameters(),
            standard_deviation(differences) * std::sqrt(static_cast<double>(differences.size()))};
  }

  const ModelOptions& options_;
  std::span<const Patient* const> patients_;
  std::string_view unit_;
  const SamplerSettings& sampler_;
  const Context& context_;
  double bare_zeros_ = 0;
  double exact_zeros_ = 0;
  std::vector<double> positives_;
  ErrorFamily best_;
  std::vector<Pilot> pilots_;
};

}  // namespace

Population pilot_population(const ModelSpec& model, std::span<const Patient* const> patients,
                            const SamplerSettings& sampler, const Context& context) {
  return run_pilot(model, patients, sampler, 0, context).first;
}

ModelChoice choose_model(const ModelOptions& options, std::span<const Patient* const> patients,
                         std::string_view unit, const SamplerSettings& sampler,
                         const Context& context) {
  return ErrorSearch(options, patients, unit, sampler, context).run();
}

}  // namespace nadir
