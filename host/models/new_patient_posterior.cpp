#include "host/models/new_patient_posterior.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/random.hpp"
#include "host/models/blocked_chains.hpp"
#include "host/models/packed_cohort.hpp"
#include "kernels/forecast/new_patient_view.hpp"

namespace nadir {
namespace {

constexpr int usual_new_patient_warmup = 130;
constexpr int lessons_of_a_chain = 24;

/// A window of warm-up. The noise starts wide and narrows, so that chains find every explanation of
/// the history that matters before they are confined to one.
struct NewPatientStage {
  int percent = 0;  ///< of the warm-up
  double heat = 0;  ///< the share of the first window's widening that is left
  bool replaces_stranded = false;
  bool teaches = true;
};

constexpr std::array new_patient_stages{NewPatientStage{8, 1, true},
                                        NewPatientStage{9, 0.65, true},
                                        NewPatientStage{9, 0.3, true},
                                        NewPatientStage{12, 0, true},
                                        NewPatientStage{17, 0, true},
                                        NewPatientStage{33},
                                        NewPatientStage{.percent = 12, .teaches = false}};
constexpr std::size_t first_stage_of_retune = 4;

struct NewPatientProblem {
  const SavedModel& model;
  Buffer<float> population;
  NewPatient patient;
  std::span<const double> covariates;
};

/// The patient once for each chain, in the values' own unit.
CurveFit copies_of(const NewPatientProblem& problem) {
  const SavedModel& model = problem.model;
  CurveFit fit{{.curve = model.curve, .error = model.error, .baseline = model.baseline}};
  for (std::uint32_t copy = 0; copy < new_patient_chains; ++copy) {
    fit.members.push_back({problem.patient.patient, problem.patient.landmark, copy});
  }
  return fit;
}

class NewPatientChains : public Chains {
 public:
  NewPatientChains(const NewPatientProblem& problem, const Backend& backend,
                   const SamplerSettings& settings, RandomKey key)
      : problem_(problem),
        backend_(backend),
        effects_(static_cast<int>(effect_names(problem.model.curve).size())),
        padded_(backend.padded(new_patient_chains)),
        warmup_(settings.warmup.value_or(usual_new_patient_warmup)),
        cohort_(backend, copies_of(problem)),
        states_(backend, static_cast<std::size_t>(padded_) * StateFields{effects_}.size()),
        tuning_(backend, static_cast<std::size_t>(padded_) * TuningFields{effects_}.size()),
        lessons_(backend, static_cast<std::size_t>(padded_) * LessonFields{effects_}.size() *
                              new_patient_chains * lessons_of_a_chain),
        chosen_(backend, padded_),
        view_(backend.buffer<NewPatientView>()) {
    pack_offsets();
    view_[0] = {.fit = {.cohort = cohort_.view(),
                        .key = key,
                        .chains = 1,
                        .padded_patients = padded_,
                        .states = states_.view(),
                        .tuning = tuning_.view(),
                        .lessons = lessons_.view(),
                        .target_acceptance = settings.target_acceptance,
                        .plan = {.held_jumps = 1},
                        .teachers = new_patient_chains},
                .curve = problem.model.curve,
                .population = problem.population.input(),
                .offsets = offsets_.input(),
                .population_draws = static_cast<int>(problem.model.population.count),
                .chosen = chosen_.view()};
    for (int k = 0; k < effects_; ++k) {
      view_->fit.usual_omega.at(k) = anchored(k) ? 1 : problem.model.population.omega.at(k).front();
    }
    Random random(key);
    for (int chain = 0; chain < new_patient_chains; ++chain) start_chain(chain, random);
  }

  Tasks warm_up() override {
    if (stage_ > 0) {
      pool_steps();
      if (new_patient_stages.at(stage_ - 1).replaces_stranded) replace_stranded();
    }
    if (stage_ == new_patient_stages.size()) return {};
    const NewPatientStage& stage = new_patient_stages.at(stage_++);
    const auto sweeps = static_cast<int>(std::int64_t{warmup_} * stage.percent / 100);
    BlockedView& fit = view_->fit;
    fit.phase = stage.heat > 0 ? Phase::settle : Phase::adapt;
    fit.draws = stage.teaches ? std::min(sweeps * 2 / 3, lessons_of_a_chain) : 0;
    fit.thin = fit.draws > 0 ? std::max(sweeps * 2 / 3 / fit.draws, 1) : 1;
    fit.lead_in = sweeps - fit.draws * fit.thin;
    view_->log_heat =
        stage.heat * std::max(-std::log(2 * relative_noise(cohort_.mean_value())), 0.0);
    return window();
  }

  double warm_up_progress() const override {
    return static_cast<double>(stage_) / new_patient_stages.size();
  }

  void retune() override {
    warmup_ = 3 * std::max(warmup_, usual_new_patient_warmup);
    stage_ = first_stage_of_retune;
  }

  bool precise_enough() const override {
    return relative_noise(cohort_.largest_value()) > finest_single_noise;
  }

  Tasks sample(const DrawWindow& draws, int thin) override {
    draw_into(view_->fit, draws, thin);
    return window();
  }

 private:
  bool anchored(int effect) const {
    return effect == effects_ - 1 && problem_.model.baseline == Baseline::first_value;
  }

  std::size_t state_cell(int chain, int field) const {
    return packed_index(chain, field, StateFields{effects_}.size(), backend_.width());
  }

  /// The noise's SD as a share of a value of this size.
  double relative_noise(double value) const {
    const PopulationDraws& population = problem_.model.population;
    if (problem_.model.error == ErrorModel::lognormal) return population.sigma.front();
    return population.sigma.front() / value +
           (population.proportional.empty() ? 0 : population.proportional.front());
  }

  void pack_offsets() {
    const PopulationDraws& population = problem_.model.population;
    if (population.covariates == 0) return;
    offsets_ = backend_.buffer<float>(effects_ * population.count);
    for (const int k : regressed_effects(problem_.model.curve)) {
      float* offsets = offsets_.begin() + k * population.count;
      for (std::size_t j = 0; j < population.covariates; ++j) {
        const float* beta = &population.beta.at(k)[j * population.count];
        const auto x = static_cast<float>(problem_.covariates[j]);
#pragma omp simd
        for (std::size_t draw = 0; draw < population.count; ++draw) offsets[draw] += x * beta[draw];
      }
    }
  }

  /// Spread as the population is, but at the first value, and with no faster growth than the
  /// follow-up could show.
  void start_chain(int chain, Random& random) {
    const PopulationDraws& population = problem_.model.population;
    const std::size_t draw = random.index(population.count);
    chosen_.set(chain, static_cast<double>(draw));
    std::array<double, max_effects> theta{};
    for (int k = 0; k < effects_; ++k) {
      theta.at(k) = population.alpha.at(k)[draw] + population.omega.at(k)[draw] * random.normal();
    }
    theta[1] = std::min(theta[1], -std::log1p(cohort_.detail(0, PatientField::last_time)));
    const int m0 = effects_ - 1;
    if (anchored(m0)) {
      theta.at(m0) = random.normal();
    } else if (cohort_.largest_value() > 0) {
      const Visit& first = problem_.patient.patient->visits.front();
      theta.at(m0) = std::log(std::max(first.value, cohort_.mean_value())) + 0.1 * random.normal();
    }

    const StateFields state{effects_};
    const TuningFields at{effects_};
    states_.set(state_cell(chain, state.log_step()), -1);
    for (int k = 0; k < effects_; ++k) {
      states_.set(state_cell(chain, state.theta() + k), theta.at(k));
      const double sd = std::min(view_->fit.usual_omega.at(k), k == m0 ? 0.2 : 0.6);
      const int diagonal = triangle_size(k) + k;
      tuning_.set(packed_index(chain, at.metric() + diagonal, at.size(), backend_.width()),
                  1 / (sd * sd));
    }
  }

  void pool_steps() {
    const int field = StateFields{effects_}.log_step();
    double log_step = 0;
    for (int chain = 0; chain < new_patient_chains; ++chain) {
      log_step += states_[state_cell(chain, field)] / new_patient_chains;
    }
    for (int chain = 0; chain < new_patient_chains; ++chain) {
      states_.set(state_cell(chain, field), std::clamp(log_step, -4.0, 0.5));
    }
  }

  /// A chain whose likelihood is far below the best is in a minor mode, and takes the best's place.
  void replace_stranded() {
    constexpr double far_below = 12;
    const StateFields at{effects_};
    const auto fit_of = [&](int chain) {
      const double log_density = states_[state_cell(chain, at.fit())];
      return std::isnan(log_density) ? -INFINITY : log_density;
    };
    int best = 0;
    for (int chain = 1; chain < new_patient_chains; ++chain) {
      if (fit_of(chain) > fit_of(best)) best = chain;
    }
    for (int chain = 0; chain < new_patient_chains; ++chain) {
      if (fit_of(chain) >= fit_of(best) - far_below) continue;
      chosen_.set(chain, chosen_[best]);
      for (int field = 0; field < at.point_size(); ++field) {
        states_.set(state_cell(chain, field), states_[state_cell(best, field)]);
      }
    }
  }

  Tasks window() {
    BlockedView& fit = view_->fit;
    fit.first_sweep = sweeps_done_;
    sweeps_done_ += fit.lead_in + fit.draws * fit.thin;
    return backend_.tasks<NewPatientKernel>(view_.input(), 1);
  }

  const NewPatientProblem& problem_;
  Backend backend_;
  int effects_;
  int padded_;
  int warmup_;
  PackedCohort cohort_;
  RealBuffer states_;
  RealBuffer tuning_;
  RealBuffer lessons_;
  RealBuffer chosen_;
  Buffer<float> offsets_;
  Buffer<NewPatientView> view_;
  std::size_t stage_ = 0;
  std::uint32_t sweeps_done_ = 0;
};

class NewPatientPosterior : public Posterior {
 public:
  explicit NewPatientPosterior(NewPatientProblem problem) : problem_(std::move(problem)) {}

  Sampler sampler(const SamplerSettings& /*settings*/) const override { return Sampler::blocked; }

  DrawLayout layout(const SamplerSettings& /*settings*/) const override {
    DrawLayout layout;
    for (const std::string& effect : effect_names(problem_.model.curve)) {
      layout.variables.push_back(
          {effect, Role::individual, "patient", {problem_.patient.patient->id}});
    }
    for (const char* name : {"sigma", "b"}) layout.variables.push_back({name, Role::derived});
    for (const char* name : {"noise_score", "acceptance_rate", "diverging"}) {
      layout.variables.push_back({name, Role::statistic});
    }
    return layout;
  }

  std::size_t bytes(const SamplerSettings& /*settings*/) const override {
    return sizeof(double) * new_patient_chains * new_patient_chains * lessons_of_a_chain *
           LessonFields{max_effects}.size();
  }

  std::unique_ptr<Chains> start(const Backend& backend, const SamplerSettings& settings,
                                RandomKey key) const override {
    return std::make_unique<NewPatientChains>(problem_, backend, settings, key);
  }

 private:
  NewPatientProblem problem_;
};

}  // namespace

Buffer<float> pack_population(const SavedModel& model, Target target) {
  const PopulationDraws& population = model.population;
  const SharedIndex index{static_cast<int>(effect_names(model.curve).size())};
  const Backend backend{target};
  const auto packed = backend.buffer<float>(population.count * max_shared);
  for (std::size_t draw = 0; draw < population.count; ++draw) {
    float* shared = &packed[draw * max_shared];
    for (int k = 0; k < index.effects; ++k) {
      shared[index.alpha(k)] = population.alpha.at(k)[draw];
      shared[index.log_omega(k)] = std::log(population.omega.at(k)[draw]);
    }
    shared[index.log_sigma()] = std::log(population.sigma[draw]);
    if (model.error == ErrorModel::combined) {
      shared[index.log_proportional()] = std::log(population.proportional[draw]);
    }
  }
  backend.publish();
  return packed;
}

std::shared_ptr<const Posterior> new_patient_posterior(const SavedModel& model,
                                                       Buffer<float> population, NewPatient patient,
                                                       std::span<const double> covariates) {
  return std::make_shared<NewPatientPosterior>(
      NewPatientProblem{model, std::move(population), patient, covariates});
}

}  // namespace nadir
