#include "host/analysis/calibrate/calibrate.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "host/core/errors.hpp"
#include "host/core/parallel.hpp"
#include "host/diagnostics/convergence.hpp"
#include "host/models/choose_target.hpp"

namespace nadir {
namespace {

/// Set far from the engine's keys, whose second part is a landmark.
enum CalibrationStream : std::uint32_t { cohort_stream = 0xCA11'0000, tie_stream };

class CalibrationFits {
 public:
  CalibrationFits(const CalibrateOptions& options, const std::vector<Experiment>& experiments)
      : experiments_(experiments), plan_(options.plan), sampler_(options.sampler) {}

  Trial simulate(std::size_t unit) const {
    try {
      return experiments_[unit / plan_.simulations].simulate(key(unit, cohort_stream));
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
                           ranked_columns(store.layout(), trial->truth, plan_.ranking));
    };
    const std::lock_guard lock(mutex_);
    running_[unit] = trial;
    return fit;
  }

  UnitRows end(std::size_t unit, const FitResult& fit) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Trial> trial = running_.extract(unit).mapped();
    lock.unlock();
    return rank_trial(*trial, fit, plan_.ranking, Random(key(unit, tie_stream))).rows();
  }

 private:
  RandomKey key(std::size_t unit, CalibrationStream stream) const {
    return derive_key(sampler_.seed, {static_cast<std::uint32_t>(unit), stream});
  }

  const std::vector<Experiment>& experiments_;
  const CalibrationPlan& plan_;
  const SamplerSettings& sampler_;
  std::map<std::size_t, std::shared_ptr<const Trial>> running_;
  std::mutex mutex_;
};

CalibrationDesigns designs_of(const Experiments& experiments) {
  CalibrationDesigns designs{
      describe_schedule(experiments.of_design.front().design), {}, experiments.covariates};
  for (const auto& [design, noise, simulate] : experiments.of_design) {
    designs.each.push_back(
        {static_cast<double>(design.size), static_cast<double>(design.visits), noise});
  }
  return designs;
}

}  // namespace

Calibration calibrate(const std::optional<Dataset>& schedule, const CalibrateOptions& options,
                      const Context& context) {
  context.begin();
  Cohort visits = schedule ? schedule->cohort : Cohort();
  const auto of_model = [&](const auto& model) {
    return make_experiments(model, options.designs, schedule ? &*schedule : nullptr,
                            schedule ? &visits : nullptr);
  };
  const Experiments experiments = std::visit(of_model, options.model);
  CalibrationFits fits(options, experiments.of_design);
  const std::size_t count = options.plan.simulations * experiments.of_design.size();
  const Target target = choose_target(context.device, options.sampler, count);
  if (!options.plan.fit_config.empty()) visits.sources.push_back({options.plan.fit_config});
  LongRun run({"simulation", count, target, visits.sources}, context);
  const std::vector<std::size_t>& pending = run.pending();

  // Simulating costs little beside fitting, so a prior that overflows is refused before any fit.
  parallel_for(pending.size(), [&](std::size_t index) {
    context.throw_if_cancelled();
    fits.simulate(pending[index]);
  });
  run_batch({.count = pending.size(),
             .make = [&](std::size_t index) { return fits.begin(pending[index]); },
             .done =
                 [&](std::size_t index, const FitResult& fit) {
                   run.save(pending[index], fits.end(pending[index], fit));
                 },
             .progress = [&](double share) { run.progress(share); }},
            options.sampler, target, context);
  Calibration calibration =
      conclude_calibration(options.plan, designs_of(experiments), run.finish(), context);
  calibration.findings.left_out = std::move(visits.left_out);
  calibration.findings.facts.merge(target_facts(target));
  return calibration;
}

}  // namespace nadir
