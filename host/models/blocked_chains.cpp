#include "host/models/blocked_chains.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/random.hpp"
#include "host/diagnostics/diagnostics.hpp"

namespace nadir {

namespace {

/// Pooled over chains. A field has 14 coefficients, which fewer draws would fit poorly.
constexpr int most_window_draws = 384;
constexpr int fewest_window_draws = 12;
constexpr int fewest_window_draws_for_fields = 60;
constexpr int usual_blocked_warmup = 300;
constexpr int sparse_blocked_warmup = 500;
constexpr int new_patient_warmup = 130;

/// With fewer patients' worth of data than this, an omega's posterior may reach down to 0.
constexpr double few_informed = 25;

/// tau mixes slowest of all, and with so few columns a pass over them is a small part of a sweep.
constexpr int few_columns = 80;

/// Single precision knows a curve to about a millionth, which must be little beside the noise.
constexpr double finest_single_noise = 1e-4;

}  // namespace

std::vector<Variable> blocked_statistics() {
  return {{"lp", Role::statistic},
          {"acceptance_rate", Role::statistic},
          {"overflows", Role::statistic},
          {"diverging", Role::statistic}};
}

std::size_t blocked_bytes(const SamplerSettings& settings, const CurveFit& fit) {
  const std::size_t columns = fit.design.columns.size();
  const int effects = fit.model.curve.size();
  const std::size_t a_patient = most_window_draws / fit.copies * WarmupFields{effects}.size() +
                                TuningFields{effects}.size() +
                                settings.chains * StateFields{effects}.size() + 2 * columns;
  const std::size_t real =
      settings.precision == Precision::float64 ? sizeof(double) : sizeof(float);
  return (fit.members.size() * a_patient + columns * columns) * real;
}

BlockedChains::BlockedChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
                             const CurveFit& fit, const CurveColumns& columns)
    : backend_(backend),
      fit_(fit),
      effects_(fit.model.curve.size()),
      cohort_(backend, fit),
      warmup_(settings.warmup.value_or(usual_warmup())),
      multimodal_(fit.model.error.family.tails == Tails::student ||
                  fit.model.error.family.false_zeros),
      chain_states_(backend.buffer<BlockedChain>(fit.copies > 1 ? 1 : settings.chains)),
      information_(backend.buffer<Information>((fit.members.size() - 1) / slice_patients + 1)),
      view_(backend.buffer<BlockedView>()),
      adaptation_(backend.buffer<AdaptationView>()) {
  BlockedView& view = view_[0];
  view = {.cohort = cohort_.view(),
          .design = cohort_.design(),
          .columns = columns,
          .key = key,
          .chains = static_cast<int>(chain_states_.size()),
          .padded_patients = backend.padded(cohort_.view().patients),
          .padded_columns = backend.padded(cohort_.design().columns),
          .chain_states = chain_states_.output(),
          .target_acceptance = settings.target_acceptance};
  view.plan.held_jumps = sparse() || fit.saved != nullptr ? 1 : 0;
  view.plan.short_history = static_cast<int>(cohort_.visits() / (3 * fit.members.size()));
  view.plan.regression_passes =
      settings.regression_passes.value_or(view.design.columns <= few_columns ? 3 : 1);
  const std::size_t patients = view.padded_patients;
  const std::size_t chains = view.chains;
  states_ = RealBuffer(backend, chains * patients * StateFields{effects_}.size());
  tuning_ = RealBuffer(backend, patients * TuningFields{effects_}.size());
  if (view.design.columns > 0)
    regressions_ = RealBuffer(backend, chains * view.design.regressions * view.regression_size());
  view.states = states_.view();
  view.tuning = tuning_.view();
  view.regressions = regressions_.view();

  number_slots();
  if (fit.saved != nullptr) {
    start_new_patients();
    // The noise narrows by steps, so that chains find every explanation of the history that matters
    // before they are confined to one.
    plan(std::array{Stage{8, Phase::settle, Adapt::metric, Stranded::replace, false, 1},
                    Stage{9, Phase::settle, Adapt::metric, Stranded::replace, false, 0.65},
                    Stage{9, Phase::settle, Adapt::metric, Stranded::replace, false, 0.3},
                    Stage{12, Phase::adapt, Adapt::shear, Stranded::replace},
                    Stage{17, Phase::adapt, Adapt::shear, Stranded::replace, true},
                    Stage{33, Phase::adapt, Adapt::shear}, Stage{12}},
         warmup_);
  } else {
    for (int chain = 0; chain < view.chains; ++chain) start_chain(chain);
    plan(std::array{Stage{6, Phase::settle, Adapt::metric, Stranded::replace},
                    Stage{8, Phase::settle, Adapt::metric, Stranded::replace},
                    Stage{10, Phase::adapt, Adapt::fields, Stranded::replace},
                    Stage{16, Phase::adapt, Adapt::fields, Stranded::replace, true},
                    Stage{45, Phase::adapt, Adapt::fields, Stranded::keep, true}, Stage{15}},
         warmup_);
  }
  start_tuning();
}

int BlockedChains::usual_warmup() const {
  if (fit_.saved != nullptr) return new_patient_warmup;
  return sparse() ? sparse_blocked_warmup : usual_blocked_warmup;
}

void BlockedChains::number_slots() {
  std::vector<int> of_member;
  int recorded = 0;
  for (const Member& member : fit_.members) of_member.push_back(member.recorded ? recorded++ : -1);
  slots_ = backend_.buffer<int>(view_->padded_patients);
  std::fill(slots_.begin(), slots_.end(), -1);
  std::transform(cohort_.members().begin(), cohort_.members().end(), slots_.begin(),
                 [&](std::size_t member) { return of_member[member]; });
  view_->columns.slots = slots_.input();
}

/// Populations start far apart, so that R-hat means something, and the noise starts wide.
void BlockedChains::start_chain(int chain) {
  const BlockedView& view = view_[0];
  const auto& priors = view.cohort.priors;
  const ErrorFamily& error = view.cohort.error;
  const auto start = static_cast<std::uint32_t>(superchain_of(chain, view.chains));
  Random random(std::uint64_t{view.key[0]} << 32U | view.key[1], {start});
  const auto around = [&](double centre, double reach) {
    return centre + reach * (2 * random.uniform() - 1);
  };

  const SharedIndex index{effects_};
  BlockedChain& state = chain_states_[chain] = {.log_step = -0.5};
  for (int k = 0; k < effects_; ++k) {
    const Prior& alpha = priors.at(index.alpha(k));
    state.shared.at(index.alpha(k)) = around(alpha.centre, std::min(alpha.sd, 1.0));
    state.shared.at(index.log_omega(k)) =
        fit_.model.anchored(k)
            ? around(std::log(0.01), 1)
            : around(std::min(priors.at(index.log_omega(k)).centre, std::log(1.5)), 0.5);
  }
  double* noise = &state.shared.at(index.noise(0));
  const double spread = error.scale == ErrorScale::lognormal ? 2 : cohort_.mean_value() / 2;
  if (error.has_sigma()) *noise++ = around(std::log(spread), 0.5);
  if (error.has_b()) *noise++ = around(std::log(0.5), 0.5);
  if (error.false_zeros) *noise = around(-3, 0.5);
  for (Shrinkage& scales : state.shrinkage) {
    scales = {around(view.design.log_tau0, 1), around(std::log(view.design.slab_scale), 1)};
  }
  for (int patient = 0; patient < view.cohort.patients; ++patient) {
    Effects theta{};
    for (int k = 0; k < effects_; ++k)
      theta.at(k) =
          k + 1 < effects_ ? around(state.shared.at(index.alpha(k)), 1.5) : around(0, 0.2);
    start_patient(chain, patient, theta);
  }
}

/// A new patient's chains are spread as the population is.
void BlockedChains::start_new_patients() {
  const std::span<const Population> draws = fit_.saved->draws;
  if (!draws.front().beta.empty()) {
    saved_offsets_ = backend_.buffer<float>(draws.size() * effects_);
    for (std::size_t i = 0; i < draws.size(); ++i)
      std::copy_n(draws[i].offsets(fit_.model, fit_.design.values).begin(), effects_,
                  &saved_offsets_[i * effects_]);
  }
  view_->saved = {static_cast<int>(draws.size()), fit_.saved->shared.input(),
                  saved_offsets_.input(), fit_.copies};
  const SharedIndex index{effects_};
  const StateFields at{effects_};
  Random random(view_->key);
  const int patients = view_->cohort.patients;
  for (int start = 0; start < view_->chains * patients; ++start) {
    const int chain = start / patients;
    const int place = chain * view_->padded_patients + start % patients;
    const std::size_t draw = random.index(draws.size());
    const SharedVector& shared = draws[draw].shared;
    Effects theta = draws[draw].offsets(fit_.model, fit_.design.values);
    states_.set(packed_index(place, at.saved_draw(), at.size(), backend_.width()),
                static_cast<double>(draw));
    for (int k = 0; k < effects_; ++k) {
      states_.set(packed_index(place, at.offset() + k, at.size(), backend_.width()), theta.at(k));
      theta.at(k) +=
          shared.at(index.alpha(k)) + std::exp(shared.at(index.log_omega(k))) * random.normal();
    }
    theta.at(effects_ - 1) = 0.1 * random.normal();
    start_patient(chain, start % patients, theta);
  }
}

/// Patients start with no faster growth than their follow-up could show. `theta` holds m0 as a
/// departure from their first value.
void BlockedChains::start_patient(int chain, int patient, Effects theta) {
  const StateFields at{effects_};
  const auto set = [&](int field, double value) {
    states_.set(
        packed_index(chain * view_->padded_patients + patient, field, at.size(), backend_.width()),
        value);
  };
  if (!fit_.model.anchored(effects_ - 1))
    theta.at(effects_ - 1) += cohort_.detail(patient, PatientField::anchor);
  const double fastest = -std::log1p(cohort_.detail(patient, PatientField::last_time));
  for (int k = 0; k < effects_; ++k) {
    const bool grows = fit_.model.curve.effects[k].rate == Rate::growth;
    set(at.theta() + k, grows ? std::min(theta.at(k), fastest) : theta.at(k));
  }
  set(at.log_step(), -1);
}

/// Round metrics about the first chain's starts, no fields, and the information that the shared
/// parameters have given the effects.
void BlockedChains::start_tuning() {
  const TuningFields at{effects_};
  const SharedIndex index{effects_};
  const int patients = view_->cohort.patients;
  double visits = 0;
  for (int patient = 0; patient < patients; ++patient)
    visits += cohort_.detail(patient, PatientField::exact_visits);
  for (int patient = 0; patient < view_->padded_patients; ++patient) {
    for (int k = 0; k < effects_; ++k) {
      const double sd = k == effects_ - 1 ? 0.2 : 0.6;
      const int diagonal = triangle_size(k) + k;
      const std::size_t start = packed_index(patient, StateFields{effects_}.theta() + k,
                                             StateFields{effects_}.size(), backend_.width());
      tuning_.set(packed_index(patient, at.centre() + k, at.size(), backend_.width()),
                  states_[start]);
      tuning_.set(packed_index(patient, at.metric() + diagonal, at.size(), backend_.width()),
                  1 / (sd * sd));
      tuning_.set(packed_index(patient, at.factor() + diagonal, at.size(), backend_.width()), sd);
    }
  }
  Information information;
  information.informed.fill(patients);
  for (int d = 0; d < index.size(); ++d)
    information.carry(d, d) = 2 * (d < index.noise(0) ? patients : visits);
  view_->usual_omega.fill(1);
  view_->plan.noise_step = 5 / std::sqrt(visits + 1);
  set_directions(information);
}

void BlockedChains::plan(std::span<const Stage> proportions, int sweeps) {
  stages_.clear();
  stage_ = 0;
  next_ = Next::sweeps;
  std::int64_t percent = 0;
  for (Stage stage : proportions) {
    const auto before = percent * sweeps / 100;
    percent += stage.sweeps;
    stage.sweeps = static_cast<int>(percent * sweeps / 100 - before);
    if (stage.sweeps > 0) stages_.push_back(stage);
  }
}

void BlockedChains::retune() {
  multimodal_ = true;
  warmup_ = 3 * std::max(warmup_, usual_blocked_warmup / 2);
  plan(std::array{Stage{30, Phase::adapt, Adapt::fields, Stranded::keep, true},
                  Stage{55, Phase::adapt, Adapt::fields}, Stage{15}},
       warmup_);
}

Tasks BlockedChains::warm_up() {
  if (next_ == Next::adaptation) {
    pool_steps();
    next_ = Next::directions;
    if (Tasks tasks = adapt(stages_[stage_]); !tasks.empty()) return tasks;
  } else if (next_ == Next::directions) {
    Information sum{};
    for (const Information& slice : information_) {
      add_scaled(sum.carry.cells, 1.0, slice.carry.cells);
      add_scaled(sum.informed, 1.0, slice.informed);
    }
    set_directions(sum);
    next_ = Next::stage;
    if (multimodal_ && stages_[stage_].searches_modes) return search_modes();
  }
  if (next_ != Next::sweeps) ++stage_;
  if (stage_ < stages_.size()) {
    next_ = Next::adaptation;
    return run_stage(stages_[stage_]);
  }
  next_ = Next::sweeps;
  warmup_draws_ = {};
  return {};
}

double BlockedChains::warm_up_progress() const {
  double done = 0;
  for (std::size_t stage = 0; stage < stage_; ++stage) done += stages_[stage].sweeps;
  return warmup_ == 0 ? 1 : done / warmup_;
}

/// The draws to adapt to are spread evenly over the window, less a first part in which the chains
/// adjust.
Tasks BlockedChains::run_stage(const Stage& stage) {
  BlockedView& view = view_[0];
  const int most = most_window_draws / fit_.copies;
  const bool kept = stage.adapt != Adapt::nothing;
  if (kept && warmup_draws_.view().data == nullptr) {
    warmup_draws_ = RealBuffer(
        backend_, std::size_t(most) * view.padded_patients * WarmupFields{effects_}.size(),
        Contents::unset);
  }
  const int usable = stage.sweeps - stage.sweeps / (stage.phase == Phase::settle ? 3 : 8);
  view.warmup = warmup_draws_.view();
  view.phase = stage.phase;
  view.kept_chains = kept ? std::min(view.chains, most) : 0;
  view.draws = kept ? std::min(usable, most / view.kept_chains) : 0;
  view.thin = kept ? std::min(stage.sweeps / view.draws, std::max(usable / view.draws, 2)) : 1;
  view.lead_in = stage.sweeps - view.draws * view.thin;
  for (int p = 0; fit_.saved != nullptr && p < view.cohort.error.scales(); ++p) {
    const double noise = relative_noise(fit_.saved->draws.front().shared, cohort_.mean_value());
    for (BlockedChain& chain : chain_states_)
      chain.shared.at(SharedIndex{effects_}.noise(p)) =
          stage.heat * std::max(-std::log(2 * noise), 0.0);
  }
  return sweep();
}

Tasks BlockedChains::adapt(const Stage& stage) {
  BlockedView& view = view_[0];
  const int draws = view.kept_chains * view.draws * fit_.copies;
  if (draws < fewest_window_draws) return {};
  for (int k = 0; k < effects_; ++k) {
    const int at = SharedIndex{effects_}.log_omega(k);
    double omega = 0;
    for (const BlockedChain& chain : chain_states_)
      omega += std::exp(chain.shared.at(at)) / view.chains;
    if (fit_.saved != nullptr) omega = std::exp(fit_.saved->draws.front().shared.at(at));
    view.usual_omega.at(k) = fit_.model.anchored(k) ? 1 : omega;
  }
  adaptation_[0] = {.fit = view_.input(),
                    .adapt = draws < fewest_window_draws_for_fields ? Adapt::metric : stage.adapt,
                    .stranded = stage.stranded,
                    .information = information_.output()};
  return (backend_.*fit_.model.curve.kernels.adaptation)(adaptation_.input(),
                                                         static_cast<int>(information_.size()));
}

/// A search costs about as much as the warm-up of four chains. Each goes on from the last one's
/// modes.
Tasks BlockedChains::search_modes() {
  const int blocks = fit_.copies > 1 ? 2 : 1;
  if (!view_->plan.mode_jumps)
    modes_ = RealBuffer(backend_,
                        std::size_t(blocks) * view_->padded_patients * ModeFields{effects_}.size());
  view_->modes = modes_.view();
  view_->plan.mode_jumps = true;
  adaptation_->mode_starts = fit_.saved != nullptr ? warmup_ / 16 : std::max(warmup_ - 100, 0) / 4;
  return (backend_.*fit_.model.curve.kernels.mode_search)(adaptation_.input(),
                                                          static_cast<int>(information_.size()));
}

void BlockedChains::set_directions(const Information& information) {
  const SharedIndex index{effects_};
  const int used = index.used(view_->cohort.error);
  Symmetric<double, max_shared> precision;
  std::copy_n(information.carry.cells.begin(), triangle_size(used), precision.cells.begin());
  for (int d = 0; d < max_shared; ++d)
    precision(d, d) += 1 / lane::square(view_->cohort.priors.at(d).sd);

  const auto factor = cholesky(precision);
  if (!std::isfinite(dot(factor.lower.cells, factor.lower.cells))) return;
  for (int d = 0; d < used; ++d) {
    SharedVector unit{};
    unit.at(d) = 1;
    view_->directions.at(d) = factor.solve_transposed(unit);
  }
  for (int k = 0; k < effects_; ++k) {
    view_->plan.funnel.at(k) =
        information.informed.at(k) < few_informed ? INFINITY : 0.75 * view_->usual_omega.at(k);
  }
}

/// Gives all chains one step for the carry, and enough steps for about a quarter of an orbit.
void BlockedChains::pool_steps() {
  double log_step = 0;
  for (const BlockedChain& chain : chain_states_) log_step += chain.log_step / view_->chains;
  log_step = std::max(log_step, -3.0);
  for (BlockedChain& chain : chain_states_) chain.log_step = log_step;
  view_->plan.carry_steps =
      std::clamp(static_cast<int>(std::ceil(1.5 * std::exp(-log_step))), sparse() ? 3 : 2, 6);
}

/// With under ten values a patient the population mixes more slowly, and a sweep is cheap beside a
/// draw's diagnostics. So warm-up, carries and thinning are all longer, and jumps are more.
bool BlockedChains::sparse() const { return cohort_.visits() < 10 * cohort_.members().size(); }

int BlockedChains::thin() const {
  if (fit_.saved != nullptr) return 1;
  return sparse() ? 4 : 2;
}

/// The noise's scale as a share of a value of this size.
double BlockedChains::relative_noise(const SharedVector& shared, double value) const {
  const double scale = Population{shared}.noise(fit_.model).scale(value);
  return view_->cohort.error.scale == ErrorScale::lognormal ? scale : scale / value;
}

bool BlockedChains::precise_enough() const {
  const auto resolved = [&](const auto& holder) {
    return !(relative_noise(holder.shared, cohort_.largest_value()) <= finest_single_noise);
  };
  if (backend_.precision == Precision::float64) return true;
  return fit_.saved != nullptr ? resolved(fit_.saved->draws.front())
                               : std::ranges::all_of(chain_states_, resolved);
}

Tasks BlockedChains::sample(const DrawWindow& window, int thin) {
  BlockedView& view = view_[0];
  view.phase = Phase::sample;
  view.lead_in = 0;
  view.draws = static_cast<int>(window.draws);
  view.thin = thin;
  view.output = window.values;
  view.output_columns = static_cast<int>(window.columns);
  return sweep();
}

std::pair<Population, std::vector<double>> BlockedChains::marginal_likelihoods(int draws) {
  Population mean;
  for (const BlockedChain& chain : chain_states_)
    add_scaled(mean.shared, 1.0 / view_->chains, chain.mean);
  chain_states_[0].shared = mean.shared;
  const RealBuffer packed(backend_, view_->padded_patients);
  const auto view = backend_.buffer<MarginalView>();
  view[0] = {view_.input(), draws, packed.view()};
  run_tasks(backend_.target, (backend_.*fit_.model.curve.kernels.marginals)(
                                 view.input(), static_cast<int>(information_.size())));
  std::vector<double> values(fit_.members.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[cohort_.members()[i]] = packed[i];
  for (int d = 0; const SharedParameter& parameter : shared_parameters(fit_.model))
    mean.shared.at(d++) += parameter.in_unit ? std::log(fit_.model.population.scale) : 0;
  return {mean, values};
}

Tasks BlockedChains::sweep() {
  BlockedView& view = view_[0];
  view.first_sweep = sweeps_done_;
  sweeps_done_ += view.lead_in + view.draws * view.thin;
  return (backend_.*fit_.model.curve.kernels.sweeps)(view_.input(), view.chains);
}

}  // namespace nadir
