#include "host/models/blocked_chains.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/random.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "kernels/models/curves.hpp"

namespace nadir {

template <class Model>
struct BlockedSweeps;
template <class Model>
struct BlockedLearning;

namespace {

/// Pooled over chains. A field has 14 coefficients, which fewer lessons would fit poorly.
constexpr int most_lessons = 384;
constexpr int fewest_lessons = 12;
constexpr int fewest_lessons_for_fields = 60;
constexpr int usual_blocked_warmup = 300;
constexpr int sparse_blocked_warmup = 500;

/// With fewer patients' worth of data than this, an omega's posterior may reach down to 0.
constexpr double few_informed = 25;

/// tau mixes slowest of all, and with so few columns a pass over them is a small part of a sweep.
constexpr int few_columns = 80;

/// About the prior's curvature in log(sd), where the data say nothing.
double scale_prior_precision(const ScalePrior& prior) {
  return prior.family == ScalePrior::Family::log_normal ? 1 / (prior.log_sd * prior.log_sd) : 1;
}

}  // namespace

std::vector<Variable> blocked_statistics() {
  return {{"lp", Role::statistic},
          {"acceptance_rate", Role::statistic},
          {"overflows", Role::statistic},
          {"diverging", Role::statistic}};
}

std::size_t blocked_bytes(const SamplerSettings& settings, const CurveFit& fit) {
  const std::size_t columns = fit.design.columns.size();
  const std::size_t a_patient = most_lessons * LessonFields{max_effects}.size() +
                                TuningFields{max_effects}.size() +
                                settings.chains * StateFields{max_effects}.size() + 2 * columns;
  const std::size_t real =
      settings.precision == Precision::float64 ? sizeof(double) : sizeof(float);
  return (fit.members.size() * a_patient + columns * columns) * real;
}

BlockedChains::BlockedChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
                             const CurveFit& fit, const CurveColumns& columns)
    : backend_(backend),
      curve_(fit.model.curve),
      effects_(static_cast<int>(effect_names(curve_).size())),
      cohort_(backend, fit),
      warmup_(settings.warmup.value_or(sparse() ? sparse_blocked_warmup : usual_blocked_warmup)),
      chain_states_(backend.buffer<BlockedChain>(settings.chains)),
      information_(backend.buffer<Information>((fit.members.size() - 1) / slice_patients + 1)),
      view_(backend.buffer<BlockedView>()),
      learning_(backend.buffer<LearningView>()) {
  BlockedView& view = view_[0];
  view = {.cohort = cohort_.view(),
          .design = cohort_.design(),
          .columns = columns,
          .key = key,
          .chains = settings.chains,
          .padded_patients = backend.padded(cohort_.view().patients),
          .padded_columns = backend.padded(cohort_.design().columns),
          .chain_states = chain_states_.output(),
          .target_acceptance = settings.target_acceptance};
  view.plan.held_jumps = sparse() ? 1 : 0;
  view.plan.short_history = static_cast<int>(cohort_.visits() / (3 * fit.members.size()));
  view.plan.regression_passes =
      settings.regression_passes.value_or(view.design.columns <= few_columns ? 3 : 1);
  const std::size_t patients = view.padded_patients;
  const std::size_t chains = settings.chains;
  states_ = RealBuffer(backend, chains * patients * StateFields{effects_}.size());
  tuning_ = RealBuffer(backend, patients * TuningFields{effects_}.size());
  if (view.design.columns > 0)
    regressions_ = RealBuffer(backend, chains * regressions(effects_) * view.regression_size());
  view.states = states_.view();
  view.tuning = tuning_.view();
  view.regressions = regressions_.view();

  number_slots(fit);
  for (int chain = 0; chain < settings.chains; ++chain) start_chain(chain);
  start_tuning();
  constexpr std::array stages{Stage{6, Phase::settle, Syllabus::metric, Stranded::replace},
                              Stage{8, Phase::settle, Syllabus::metric, Stranded::replace},
                              Stage{10, Phase::adapt, Syllabus::everything, Stranded::replace},
                              Stage{16, Phase::adapt, Syllabus::everything, Stranded::replace},
                              Stage{45, Phase::adapt, Syllabus::everything},
                              Stage{15}};
  plan(stages, warmup_);
}

void BlockedChains::number_slots(const CurveFit& fit) {
  std::vector<int> of_member;
  int recorded = 0;
  for (const Member& member : fit.members) of_member.push_back(member.recorded ? recorded++ : -1);
  slots_ = backend_.buffer<int>(view_->padded_patients);
  std::fill(slots_.begin(), slots_.end(), -1);
  std::transform(cohort_.members().begin(), cohort_.members().end(), slots_.begin(),
                 [&](std::size_t member) { return of_member[member]; });
  view_->columns.slots = slots_.input();
}

/// Populations start far apart, so that R-hat means something. The noise starts wide, and patients
/// start at their first value, with no faster growth than their follow-up could show.
void BlockedChains::start_chain(int chain) {
  const BlockedView& view = view_[0];
  const PopulationPrior& prior = view.cohort.prior;
  const auto start = static_cast<std::uint32_t>(superchain_of(chain, view.chains));
  Random random(std::uint64_t{view.key[0]} << 32U | view.key[1], {start});
  const auto around = [&](double centre, double reach) {
    return centre + reach * (2 * random.uniform() - 1);
  };

  const SharedIndex index{effects_};
  const int m0 = effects_ - 1;
  const bool anchored = view.cohort.baseline == Baseline::first_value;
  BlockedChain& state = chain_states_[chain] = {.log_step = -0.5};
  for (int k = 0; k < effects_; ++k) {
    state.shared.at(index.alpha(k)) =
        around(prior.alpha_mean.at(k), std::min(prior.alpha_sd.at(k), 1.0));
    state.shared.at(index.log_omega(k)) =
        around(std::log(std::min(prior.omega.at(k).scale, 1.5)), 0.5);
  }
  if (anchored) state.shared.at(index.log_omega(m0)) = around(std::log(0.01), 1);
  const double spread = view.cohort.error == ErrorModel::lognormal ? 2 : cohort_.mean_value() / 2;
  state.shared.at(index.log_sigma()) = around(std::log(spread), 0.5);
  state.shared.at(index.log_proportional()) = around(std::log(0.5), 0.5);
  for (Shrinkage& scales : state.shrinkage) {
    scales = {around(view.design.log_tau0, 1), around(std::log(view.design.slab_scale), 1)};
  }

  const StateFields at{effects_};
  for (int patient = 0; patient < view.cohort.patients; ++patient) {
    std::array<double, max_effects> theta{};
    for (int k = 0; k < m0; ++k) theta.at(k) = around(state.shared.at(index.alpha(k)), 1.5);
    theta[1] = std::min(theta[1], -std::log1p(cohort_.detail(patient, PatientField::last_time)));
    theta.at(m0) = around(anchored ? 0 : cohort_.detail(patient, PatientField::anchor), 0.2);
    const auto cell = [&](int field) {
      return packed_index(chain * view.padded_patients + patient, field, at.size(),
                          backend_.width());
    };
    for (int k = 0; k < effects_; ++k) states_.set(cell(at.theta() + k), theta.at(k));
    states_.set(cell(at.log_step()), -1);
  }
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
    information.carry(d, d) = 2 * (d < index.log_sigma() ? patients : visits);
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
  warmup_ = 3 * std::max(warmup_, usual_blocked_warmup / 2);
  constexpr std::array stages{Stage{30, Phase::adapt, Syllabus::everything},
                              Stage{55, Phase::adapt, Syllabus::everything}, Stage{15}};
  plan(stages, warmup_);
}

Tasks BlockedChains::warm_up() {
  if (next_ == Next::learning) {
    pool_steps();
    next_ = Next::directions;
    if (Tasks tasks = learn(stages_[stage_]); !tasks.empty()) return tasks;
  } else if (next_ == Next::directions) {
    Information sum{};
    for (const Information& slice : information_) {
      add_scaled(sum.carry.cells, 1.0, slice.carry.cells);
      add_scaled(sum.informed, 1.0, slice.informed);
    }
    set_directions(sum);
  }
  if (next_ == Next::directions) ++stage_;
  if (stage_ < stages_.size()) {
    next_ = Next::learning;
    return run_stage(stages_[stage_]);
  }
  next_ = Next::sweeps;
  lessons_ = {};
  return {};
}

double BlockedChains::warm_up_progress() const {
  double done = 0;
  for (std::size_t stage = 0; stage < stage_; ++stage) done += stages_[stage].sweeps;
  return warmup_ == 0 ? 1 : done / warmup_;
}

/// Lessons are spread evenly over the window, less a first part in which the chains adjust.
Tasks BlockedChains::run_stage(const Stage& stage) {
  BlockedView& view = view_[0];
  const bool lessons_needed = stage.syllabus != Syllabus::nothing;
  if (lessons_needed && lessons_.view().data == nullptr) {
    lessons_ = RealBuffer(
        backend_, std::size_t(most_lessons) * view.padded_patients * LessonFields{effects_}.size(),
        Contents::unset);
  }
  const int usable = stage.sweeps - stage.sweeps / (stage.phase == Phase::settle ? 3 : 8);
  view.lessons = lessons_.view();
  view.phase = stage.phase;
  view.teachers = lessons_needed ? std::min(view.chains, most_lessons) : 0;
  view.draws = lessons_needed ? std::min(usable, most_lessons / view.teachers) : 0;
  view.thin =
      lessons_needed ? std::min(stage.sweeps / view.draws, std::max(usable / view.draws, 2)) : 1;
  view.lead_in = stage.sweeps - view.draws * view.thin;
  return sweep();
}

Tasks BlockedChains::learn(const Stage& stage) {
  BlockedView& view = view_[0];
  const int lessons = view.teachers * view.draws;
  if (lessons < fewest_lessons) return {};
  for (int k = 0; k < effects_; ++k) {
    double sum = 0;
    for (const BlockedChain& chain : chain_states_)
      sum += std::exp(chain.shared.at(SharedIndex{effects_}.log_omega(k)));
    const bool standard = k == effects_ - 1 && view.cohort.baseline == Baseline::first_value;
    view.usual_omega.at(k) = standard ? 1 : sum / view.chains;
  }
  learning_[0] = {
      .fit = view_.input(),
      .syllabus = lessons < fewest_lessons_for_fields ? Syllabus::metric : stage.syllabus,
      .stranded = stage.stranded,
      .information = information_.output()};
  return visit_curve(curve_, [&]<class Model>(Model) {
    return backend_.tasks<BlockedLearning<Model>>(learning_.input(),
                                                  static_cast<int>(information_.size()));
  });
}

void BlockedChains::set_directions(const Information& information) {
  const SharedIndex index{effects_};
  const PopulationPrior& prior = view_->cohort.prior;
  const int used = index.used(view_->cohort.error);
  Symmetric<double, max_shared> precision;
  std::copy_n(information.carry.cells.begin(), triangle_size(used), precision.cells.begin());
  for (int k = 0; k < effects_; ++k) {
    precision(index.alpha(k), index.alpha(k)) += 1 / (prior.alpha_sd.at(k) * prior.alpha_sd.at(k));
    precision(index.log_omega(k), index.log_omega(k)) += scale_prior_precision(prior.omega.at(k));
  }
  precision(index.log_sigma(), index.log_sigma()) += scale_prior_precision(prior.sigma);
  for (int d = index.log_proportional(); d < max_shared; ++d)
    precision(d, d) += scale_prior_precision(prior.proportional);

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

int BlockedChains::thin() const { return sparse() ? 4 : 2; }

bool BlockedChains::precise_enough() const {
  if (backend_.precision == Precision::float64) return true;
  const SharedIndex index{effects_};
  const ErrorModel error = view_->cohort.error;
  return std::all_of(chain_states_.begin(), chain_states_.end(), [&](const BlockedChain& chain) {
    double relative = std::exp(chain.shared.at(index.log_sigma()));
    if (error != ErrorModel::lognormal) relative /= cohort_.largest_value();
    if (error == ErrorModel::combined)
      relative += std::exp(chain.shared.at(index.log_proportional()));
    return relative > finest_single_noise;
  });
}

void draw_into(BlockedView& view, const DrawWindow& window, int thin) {
  view.phase = Phase::sample;
  view.lead_in = 0;
  view.draws = static_cast<int>(window.draws);
  view.thin = thin;
  view.output = window.values;
  view.output_columns = static_cast<int>(window.columns);
}

Tasks BlockedChains::sample(const DrawWindow& window, int thin) {
  draw_into(view_[0], window, thin);
  return sweep();
}

Tasks BlockedChains::sweep() {
  BlockedView& view = view_[0];
  view.first_sweep = sweeps_done_;
  sweeps_done_ += view.lead_in + view.draws * view.thin;
  return visit_curve(curve_, [&]<class Model>(Model) {
    return backend_.tasks<BlockedSweeps<Model>>(view_.input(), view.chains);
  });
}

}  // namespace nadir
