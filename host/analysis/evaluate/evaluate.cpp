#include "host/analysis/evaluate/evaluate.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "host/core/parallel.hpp"
#include "host/models/choose_target.hpp"

namespace nadir {
namespace {

std::string draws_name(const EvaluateOptions& options, std::size_t unit, const PlannedFit& fit) {
  return fmt::format(
      "draws/replicate-{}{}-{}", unit + 1,
      fit.landmarks > 1 ? "" : fmt::format("-landmark-{}", options.landmarks[fit.first_landmark]),
      options.model_name(fit.model));
}

void run_replicates(LongRun& run, const Study& study, Target target, const Context& context) {
  const EvaluateOptions& options = study.options;
  const std::vector<PlannedFit> fits = planned_fits(study);
  std::vector<std::size_t> units;  // those with fits
  for (const std::size_t unit : run.pending()) {
    if (!fits.empty() && study.can_fit(unit + 1)) {
      units.push_back(unit);
    } else {
      run.save(unit, Replicate(study, unit + 1).result().to_rows());
    }
  }
  std::vector<ErrorFamily> errors(options.replicates);
  std::atomic<double> chosen = 0;
  parallel_for(units.size(), [&](std::size_t i) {
    errors[units[i]] = study.error_for(units[i] + 1, context);
    context.progress("Choosing errors", (chosen += 1) / static_cast<double>(units.size()));
  });
  // A replicate is held from its first fit to its last, so that memory is flat in their number.
  std::map<std::size_t, Replicate> open;
  std::mutex mutex;
  const auto replicate = [&](std::size_t unit) -> Replicate& {
    const std::scoped_lock lock(mutex);
    return open.try_emplace(unit, study, unit + 1, fits, errors[unit]).first->second;
  };
  const auto make = [&](std::size_t index) {
    const std::size_t unit = units[index / fits.size()];
    Fit fit = replicate(unit).make(index % fits.size());
    if (options.keep_draws) {
      fit.store = context.draw_store(draws_name(options, unit, fits[index % fits.size()]));
    }
    return fit;
  };
  const auto done = [&](std::size_t index, const FitResult& fit) {
    const std::size_t unit = units[index / fits.size()];
    Replicate& owner = replicate(unit);
    owner.take(index % fits.size(), fit, context);
    fit.draws->close();
    if (!owner.count_finished()) return;
    run.save(unit, owner.result().to_rows());
    const std::scoped_lock lock(mutex);
    open.erase(unit);
  };
  run_batch({units.size() * fits.size(), make, done, [&](double share) { run.progress(share); }},
            options.sampler, target, context);
}

}  // namespace

Evaluation evaluate(const Dataset& data, const EvaluateOptions& options, const Context& context) {
  context.begin();
  const Study study(data, options);
  const SamplerSettings& sampler = study.options.sampler;
  const Target target =
      choose_target(context.device, sampler, options.replicates * planned_fits(study).size());
  LongRun run({"replicate", options.replicates, target, study.cohort.sources}, context);
  run_replicates(run, study, target, context);
  Evaluation evaluation = conclude_evaluation(options, study.outline, run.finish(), context);
  evaluation.findings.left_out = study.cohort.left_out;
  evaluation.findings.facts.merge(target_facts(target));
  return evaluation;
}

}  // namespace nadir
