#include "host/engine/fit_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/core/random.hpp"
#include "host/diagnostics/diagnostics.hpp"
#include "host/diagnostics/memory_draws.hpp"

namespace nadir {
namespace {

constexpr std::size_t window_bytes = std::size_t{8} << 20U;
constexpr std::size_t longest_window = 250;
constexpr std::size_t fewest_chain_draws = 20;

/// Draws grow to this many times the first check's. A fit that needs more tunes again and thins
/// more, which bounds the memory, the file and the time spent on diagnostics.
constexpr std::size_t most_growth = 4;
constexpr int thinning_by_retune = 3;

DrawLayout whole_layout(const Fit& fit, const SamplerSettings& settings) {
  DrawLayout layout = fit.posterior->layout(settings);
  if (fit.reduction) {
    for (Variable& variable : fit.reduction->variables())
      layout.variables.push_back(std::move(variable));
  }
  return layout;
}

/// 0 if the sampler has no such statistic.
double window_sum(const DrawWindow& window, const DrawLayout& layout, std::string_view statistic) {
  if (!layout.contains(statistic)) return 0;
  const float* values = window.values + layout.column(statistic);
  double sum = 0;
  for (std::size_t draw = 0; draw < window.chains * window.draws; ++draw)
    sum += values[draw * window.columns];
  return sum;
}

}  // namespace

FitRun::FitRun(Fit fit, const SamplerSettings& settings, Target target)
    : fit_(std::move(fit)),
      settings_(settings),
      key_(derive_key(settings.seed, {fit_.key.replicate, fit_.key.landmark, fit_.key.model})),
      layout_(whole_layout(fit_, settings)),
      first_goal_(settings.draws
                      ? *settings.draws
                      : std::max((fit_.first_check - 1) / settings.chains + 1, fewest_chain_draws)),
      result_{.draws = fit_.store ? fit_.store : std::make_shared<MemoryDraws>(),
              .backend = {target, settings.precision.value_or(Precision::float32)},
              .sampler = fit_.posterior->sampler(settings)} {}

std::size_t FitRun::window_draws() const {
  const std::size_t draw_bytes = settings_.chains * layout_.columns() * sizeof(float);
  return std::clamp(window_bytes / draw_bytes, std::size_t{1},
                    std::min(longest_window, first_goal_));
}

std::size_t FitRun::bytes() const {
  const std::size_t held = window_draws() + (fit_.store ? 0 : 2 * first_goal_);
  return fit_.posterior->bytes(settings_) +
         held * settings_.chains * layout_.columns() * sizeof(float);
}

double FitRun::progress() const {
  constexpr double warm_up_share = 0.2;
  if (step_ == Step::start) return 0;
  if (step_ == Step::warm_up) return warm_up_share * chains_->warm_up_progress();
  if (step_ == Step::done) return 1;
  return warm_up_share + (0.95 - warm_up_share) * static_cast<double>(result_.draws->draws()) /
                             static_cast<double>(goal_);
}

Tasks FitRun::advance() {
  while (step_ != Step::done) {
    if (Tasks tasks = take_step(); !tasks.empty()) return tasks;
  }
  chains_.reset();
  buffer_ = {};
  return {};
}

Tasks FitRun::take_step() {
  switch (step_) {
    case Step::start:
      chains_ = fit_.posterior->start(result_.backend, settings_, key_);
      step_ = Step::warm_up;
      break;
    case Step::warm_up:
      if (Tasks tasks = chains_->warm_up(); !tasks.empty()) return tasks;
      start_drawing();
      break;
    case Step::sample:
      step_ = fit_.reduction ? Step::reduce : Step::keep;
      return sample();
    case Step::reduce:
      step_ = Step::keep;
      return fit_.reduction->tasks(result_.backend, layout_, window_, draws_made_,
                                   derive_key(key_[1], {key_[0], 1}));
    case Step::keep:
      keep();
      break;
    case Step::done:
      break;
  }
  return {};
}

void FitRun::start_drawing() {
  if (!settings_.precision && result_.backend.precision == Precision::float32 &&
      !chains_->precise_enough()) {
    result_.backend.precision = Precision::float64;
    step_ = Step::start;
    return;
  }
  result_.draws->start(layout_, settings_.chains);
  result_.thin = settings_.thin.value_or(chains_->thin() * thin_factor_);
  result_.divergences = 0;
  goal_ = first_goal_;
  if (buffer_.size() == 0)
    buffer_ = result_.backend.buffer<float>(window_draws() * settings_.chains * layout_.columns());
  step_ = Step::sample;
}

Tasks FitRun::sample() {
  window_ = {buffer_.output(), static_cast<std::size_t>(settings_.chains),
             std::min(window_draws(), goal_ - result_.draws->draws()), layout_.columns()};
  return chains_->sample(window_, result_.thin);
}

void FitRun::keep() {
  window_.values = buffer_.read(window_.chains * window_.draws * window_.columns);
  result_.divergences += static_cast<std::size_t>(window_sum(window_, layout_, "diverging"));
  gradients_ += window_sum(window_, layout_, "n_steps");
  result_.draws->append(window_);
  draws_made_ += window_.draws;
  step_ = Step::sample;
  if (result_.draws->draws() == goal_) judge();
}

void FitRun::judge() {
  Verdict& verdict = result_.verdict =
      fit_.judge ? fit_.judge(*result_.draws) : judge_fit(*result_.draws, settings_.rule);
  const std::size_t transitions = goal_ * settings_.chains * result_.thin;
  // The blocked sampler has other moves that reach wherever a divergent one could not.
  const bool biased = result_.sampler == Sampler::nuts &&
                      static_cast<double>(result_.divergences) >
                          settings_.rule.divergent_share * static_cast<double>(transitions);
  if (biased) {
    verdict.converged = false;
    verdict.shortfalls.insert(
        verdict.shortfalls.begin(),
        fmt::format("{} of {} transitions diverged, enough to bias the result.",
                    result_.divergences, transitions));
  }

  const bool may_retune = result_.retunes < settings_.retunes;
  if (verdict.converged || gradients_ > settings_.max_gradients ||
      (settings_.draws && !(biased && may_retune))) {
    step_ = Step::done;
    return;
  }
  // Checks are geometrically spaced, so that together they cost a fixed share of the sampling.
  // The effort is a noisy guess, so where checks are cheap it pays to take small steps instead.
  const bool cheap = fit_.checks == Checks::cheap;
  const double growth = cheap ? std::clamp(std::sqrt(verdict.effort), 1.15, 1.4)
                              : std::max(1.2 * verdict.effort, 1.5);
  const double wanted = static_cast<double>(goal_) * growth;
  const std::size_t cap = (cheap ? 2 : 1) * most_growth * first_goal_;
  const bool within_reach = wanted < 2.0 * static_cast<double>(cap);
  if (may_retune && (biased || goal_ == cap || !within_reach)) {
    if (!biased) thin_factor_ *= thinning_by_retune;
    retune();
  } else if (goal_ < cap) {
    goal_ = static_cast<std::size_t>(std::min(wanted, static_cast<double>(cap)));
  } else {
    step_ = Step::done;
  }
}

void FitRun::retune() {
  ++result_.retunes;
  chains_->retune();
  step_ = Step::warm_up;
}

}  // namespace nadir
