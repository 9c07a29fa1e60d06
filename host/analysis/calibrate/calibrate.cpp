#include "host/analysis/calibrate/calibrate.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "host/analysis/calibrate/ranking.hpp"
#include "host/analysis/calibrate/tally.hpp"
#include "host/core/parallel.hpp"
#include "host/diagnostics/convergence.hpp"
#include "host/models/choose_target.hpp"
#include "host/options/sampler_options.hpp"

namespace nadir {
namespace {

constexpr double most_calibration_fits = 1e6;

/// Set far from the engine's keys, whose second part is a landmark.
enum CalibrationStream : std::uint32_t { cohort_stream = 0xCA11'0000, tie_stream };

class CalibrationFits {
 public:
  CalibrationFits(const Settings& settings, const std::vector<Experiment>& experiments)
      : experiments_(experiments),
        simulations_(settings.integer(
            "calibrate.simulations",
            {1, std::floor(most_calibration_fits / static_cast<double>(experiments.size()))})),
        plan_(read_ranking_plan(settings)),
        sampler_(read_sampler_settings(fitted_settings(settings))) {
    if (sampler_.draws &&
        static_cast<std::size_t>(*sampler_.draws) * sampler_.chains < plan_.draws) {
      settings.refuse("sampler.draws",
                      fmt::format("the chains together need {} draws to rank among", plan_.draws));
    }
  }

  std::size_t count() const { return simulations_ * experiments_.size(); }
  const SamplerSettings& sampler() const { return sampler_; }

  Trial simulate(std::size_t unit) const {
    try {
      return experiments_[unit / simulations_].simulate(key(unit, cohort_stream));
    } catch (const InputError& error) {
      throw InputError(fmt::format("simulation {}: {}", unit + 1, error.what()));
    }
  }

  Fit begin(std::size_t unit) {
    const auto trial = std::make_shared<const Trial>(simulate(unit));
    Fit fit{.key = {static_cast<std::uint32_t>(unit)},
            .posterior = trial->posterior(),
            .checks = Checks::cheap};
    fit.judge = [this, trial](const DrawStore& store) {
      return judge_columns(store, sampler_.rule,
                           ranked_columns(store.layout(), trial->truth, plan_));
    };
    const std::lock_guard lock(mutex_);
    running_[unit] = trial;
    return fit;
  }

  UnitRows end(std::size_t unit, const FitResult& fit) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Trial> trial = running_.extract(unit).mapped();
    lock.unlock();
    return rank_trial(*trial, fit, plan_, Random(key(unit, tie_stream))).rows();
  }

 private:
  RandomKey key(std::size_t unit, CalibrationStream stream) const {
    return derive_key(sampler_.seed, {static_cast<std::uint32_t>(unit), stream});
  }

  const std::vector<Experiment>& experiments_;
  std::size_t simulations_;
  RankingPlan plan_;
  SamplerSettings sampler_;
  std::map<std::size_t, std::shared_ptr<const Trial>> running_;
  std::mutex mutex_;
};

void record_designs(Result& result, const std::vector<Experiment>& experiments) {
  ResultTable designs{{"size", "visits", "noise"}};
  for (const Experiment& experiment : experiments) {
    designs.rows.push_back({experiment.design.size, experiment.design.visits, experiment.noise});
  }
  result.record("schedule", describe_schedule(experiments.front().design));
  result.record_table("designs", std::move(designs));
}

}  // namespace

Settings fitted_settings(Settings settings) {
  const std::string file = settings.text("calibrate.fit_config");
  if (file.empty()) return settings;
  for (const Settings::Change& change : Settings::read(file)) {
    if (change.key.starts_with("run.") || change.key.starts_with("calibrate.")) {
      throw InputError(change.origin + " does not change a fit; move it to --config.");
    }
    settings.set(change);
  }
  return settings;
}

ExitStatus run_calibration(Result& result, const Settings& settings,
                           const std::vector<Experiment>& experiments) {
  CalibrationFits fits(settings, experiments);
  read_calibration_limits(settings);  // refused now, and not after the work
  const Target target = choose_target(read_context(settings).device, fits.sampler(), fits.count());
  result.add_input(settings.text("calibrate.fit_config"));
  record_designs(result, experiments);
  LongRun run(result, settings, {"simulation", fits.count()}, target);
  const std::vector<std::size_t>& pending = run.pending();

  // Simulating costs little beside fitting, so a prior that overflows is refused before any fit.
  parallel_for(pending.size(), [&](std::size_t index) { fits.simulate(pending[index]); });
  run_batch({.count = pending.size(),
             .make = [&](std::size_t index) { return fits.begin(pending[index]); },
             .done =
                 [&](std::size_t index, const FitResult& fit) {
                   run.save(pending[index], fits.end(pending[index], fit));
                 },
             .progress = [&](double share) { run.progress(share); }},
            fits.sampler(), target);
  return run.finish(conclude_calibration);
}

}  // namespace nadir
