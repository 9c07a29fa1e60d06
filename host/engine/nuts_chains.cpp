#include "host/engine/nuts_chains.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace nadir {
namespace {

/// Fewer iterations than this say too little about a variance.
constexpr int shortest_nuts_window = 8;
/// Long trajectories under a metric that is still wrong cost much and teach little.
constexpr int early_nuts_depth = 6;

std::size_t nuts_vectors(int max_depth) { return nuts_vector::subtrees + 3 * max_depth; }

/// The geometric mean of the middle half, so that a stray chain does not spoil the others.
double pooled_over_chains(std::vector<double>& values) {
  std::sort(values.begin(), values.end());
  const std::size_t cut = (values.size() + 1) / 4;
  double log_sum = 0;
  for (std::size_t i = cut; i < values.size() - cut; ++i) log_sum += std::log(values[i]);
  return std::exp(log_sum / static_cast<double>(values.size() - 2 * cut));
}

}  // namespace

std::vector<Variable> nuts_statistics() {
  constexpr std::array<const char*, nuts_statistic::count> names{
      "lp", "energy", "acceptance_rate", "step_size", "tree_depth", "n_steps", "diverging"};
  std::vector<Variable> variables;
  variables.reserve(names.size());
  for (const char* name : names) variables.push_back({name, Role::statistic});
  return variables;
}

std::size_t nuts_bytes(const SamplerSettings& settings, std::size_t coordinates,
                       std::size_t scratch) {
  return (nuts_vectors(settings.max_depth) * coordinates + scratch) * settings.chains *
         sizeof(double);
}

NutsChains::NutsChains(const Backend& backend, const SamplerSettings& settings, RandomKey key,
                       const NutsTarget& target)
    : backend_(backend),
      tasks_(target.tasks),
      chains_(settings.chains),
      coordinates_(static_cast<int>(target.scale.size())),
      max_depth_(settings.max_depth),
      first_statistic_(target.first_statistic),
      target_acceptance_(settings.target_acceptance),
      warmup_(settings.warmup.value_or(target.warmup)),
      states_(backend.buffer<NutsChainState>(chains_)),
      view_(backend.buffer<NutsView>()) {
  constexpr std::size_t whole_lines = 32;  // chains share no cache line, and packs stay aligned
  const int size = backend.padded(coordinates_);
  const std::size_t own = nuts_vectors(max_depth_) * size;
  const std::size_t stride = ((own + target.scratch) / whole_lines + 1) * whole_lines;
  workspace_ = RealBuffer(backend, stride * chains_);
  view_[0] = {.density = target.density,
              .size = size,
              .workspace = workspace_.view(),
              .chain_stride = stride,
              .scratch_start = own,
              .chains = states_.output(),
              .key = key};

  auto start = target.starts.begin();
  for (int chain = 0; chain < chains_; ++chain) {
    states_[chain] = {};
    for (int i = 0; i < coordinates_; ++i) {
      write(chain, nuts_vector::position, i, *start++);
      write(chain, nuts_vector::scale, i, target.scale[i]);
    }
  }
  plan(target.kind);
}

/// Windows grow, and one that would be too short joins the next. The last keeps its metric.
void NutsChains::plan(Starts kind) {
  struct End {
    double share;
    Lesson lesson;
  };
  constexpr std::array ends{End{0.03, Lesson::own_metric},    End{0.07, Lesson::own_metric},
                            End{0.12, Lesson::own_metric},    End{0.2, Lesson::own_metric},
                            End{0.35, Lesson::pooled_metric}, End{0.7, Lesson::pooled_metric}};
  stages_.clear();
  launched_ = 0;
  int planned = 0;
  for (const End& end : ends) {
    if (kind == Starts::typical && end.lesson == Lesson::own_metric) continue;
    const int iterations = static_cast<int>(end.share * warmup_) - planned;
    if (iterations < shortest_nuts_window) continue;
    stages_.push_back({iterations, end.lesson});
    planned += iterations;
  }
  stages_.push_back({warmup_ - planned, Lesson::pooled_step});
}

Tasks NutsChains::warm_up() {
  const Stage* last = lesson_due_ ? &stages_[launched_ - 1] : nullptr;
  if (last != nullptr) learn(*last);
  lesson_due_ = launched_ < stages_.size();
  if (!lesson_due_) return {};

  // The step carries over once the metric has stopped changing by orders of magnitude.
  const bool steady = launched_ > 1 && last->lesson == Lesson::pooled_metric;
  const Stage& stage = stages_[launched_++];
  const bool early = stage.lesson == Lesson::own_metric;
  return launch({.phase = steady ? NutsPhase::tune : NutsPhase::search,
                 .length = stage.iterations,
                 .max_depth = early ? std::min(max_depth_, early_nuts_depth) : max_depth_,
                 .target_acceptance = target_acceptance_});
}

double NutsChains::warm_up_progress() const {
  int done = 0;
  for (std::size_t i = 0; i + (lesson_due_ ? 1 : 0) < launched_; ++i) done += stages_[i].iterations;
  return warmup_ == 0 ? 1 : static_cast<double>(done) / warmup_;
}

void NutsChains::retune() {
  constexpr int least_warmup = 100;
  warmup_ = std::max(2 * warmup_, least_warmup);
  target_acceptance_ = 1 - (1 - target_acceptance_) / 2.5;
  lesson_due_ = false;
  plan(Starts::dispersed);
}

Tasks NutsChains::sample(const DrawWindow& window, int thin) {
  return launch({.phase = NutsPhase::sample,
                 .length = static_cast<int>(window.draws),
                 .thin = thin,
                 .max_depth = max_depth_,
                 .draws = window.values,
                 .columns = window.columns,
                 .first_statistic = first_statistic_});
}

Tasks NutsChains::launch(const NutsWindow& window) {
  view_->window = window;
  return (backend_.*tasks_)(view_.input(), chains_);
}

void NutsChains::learn(const Stage& stage) {
  if (stage.lesson != Lesson::pooled_step) {
    learn_metric(stage.lesson);
  } else if (stage.iterations >= shortest_nuts_window) {
    std::vector<double> steps(chains_);
    for (int chain = 0; chain < chains_; ++chain) steps[chain] = step(chain);
    const double pooled = pooled_over_chains(steps);
    // A chain that needs a very different step is somewhere else, and would stick at the others'.
    for (NutsChainState& state : states_)
      state.step = std::clamp(pooled, state.step / 2, state.step * 2);
  }
}

void NutsChains::learn_metric(Lesson lesson) {
  std::vector<double> scales(chains_);
  for (int i = 0; i < coordinates_; ++i) {
    if (scale(0, i) == 0) continue;
    for (int chain = 0; chain < chains_; ++chain) scales[chain] = estimate_scale(chain, i);
    if (lesson == Lesson::pooled_metric) {
      std::fill(scales.begin(), scales.end(), pooled_over_chains(scales));
    }
    for (int chain = 0; chain < chains_; ++chain) {
      write(chain, nuts_vector::scale, i, scales[chain]);
    }
  }
}

/// (Var x / Var gradient)^(1/4), as in nutpie. For an independent Gaussian it is the SD exactly,
/// from any two points, however far out.
double NutsChains::estimate_scale(int chain, int coordinate) const {
  constexpr double most_change = 100;
  const double before = scale(chain, coordinate);
  const double moved = read(chain, nuts_vector::position_spread, coordinate);
  const double pull = read(chain, nuts_vector::gradient_spread, coordinate);
  const double estimate = std::sqrt(std::sqrt(moved / pull));
  if (std::isnan(estimate) || moved == 0) return before;
  return std::clamp(estimate, before / most_change, before * most_change);
}

double NutsChains::position(int chain, int coordinate) const {
  return read(chain, nuts_vector::position, coordinate);
}

double NutsChains::scale(int chain, int coordinate) const {
  return read(chain, nuts_vector::scale, coordinate);
}

double NutsChains::read(int chain, int vector, int coordinate) const {
  return workspace_[view_->offset(chain, vector) + coordinate];
}

void NutsChains::write(int chain, int vector, int coordinate, double value) {
  workspace_.set(view_->offset(chain, vector) + coordinate, value);
}

}  // namespace nadir
