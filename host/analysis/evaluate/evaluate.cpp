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

/// Replicates are prepared and fitted this many at a time, so that memory is flat in their number.
constexpr std::size_t replicates_of_a_round = 256;

void run_round(LongRun& run, const Study& study, std::span<const std::size_t> units, Target target,
               const std::function<void(double)>& progress, const Context& context) {
  const EvaluateOptions& options = study.options;
  const std::vector<PlannedFit> fits = planned_fits(study);
  std::vector<PreparedReplicate> prepared(units.size());
  std::atomic<double> ready = 0;
  parallel_for(units.size(), [&](std::size_t i) {
    context.throw_if_cancelled();
    prepared[i] = study.prepare(units[i] + 1, context);
    context.progress("Preparing replicates", (ready += 1) / static_cast<double>(units.size()));
  });
  // A replicate is held from its first fit to its last.
  std::map<std::size_t, Replicate> open;
  std::mutex mutex;
  const auto replicate = [&](std::size_t fit) -> Replicate& {
    const std::size_t i = fit / fits.size();
    const std::scoped_lock lock(mutex);
    return open.try_emplace(units[i], study, units[i] + 1, fits, prepared[i]).first->second;
  };
  const auto make = [&](std::size_t index) {
    const std::size_t unit = units[index / fits.size()];
    Fit fit = replicate(index).make(index % fits.size());
    if (options.keep_draws) {
      fit.store = context.draw_store(draws_name(options, unit, fits[index % fits.size()]));
    }
    return fit;
  };
  const auto done = [&](std::size_t index, const FitResult& fit) {
    const std::size_t unit = units[index / fits.size()];
    Replicate& owner = replicate(index);
    owner.take(index % fits.size(), fit, context);
    fit.draws->close();
    if (!owner.count_finished()) return;
    run.save(unit, owner.finish().to_rows());
    const std::scoped_lock lock(mutex);
    open.erase(unit);
  };
  run_batch({units.size() * fits.size(), make, done, progress}, options.sampler, target, context);
}

void run_replicates(LongRun& run, const Study& study, Target target, const Context& context) {
  std::vector<std::size_t> units;  // those with fits
  for (const std::size_t unit : run.pending()) {
    context.throw_if_cancelled();
    if (study.options.fits_curve() && study.can_fit(unit + 1)) {
      units.push_back(unit);
    } else {
      run.save(unit, Replicate(study, unit + 1).finish().to_rows());
    }
  }
  for (std::size_t first = 0; first < units.size(); first += replicates_of_a_round) {
    const std::size_t count = std::min(replicates_of_a_round, units.size() - first);
    const auto progress = [&](double share) {
      run.progress((static_cast<double>(first) + share * static_cast<double>(count)) /
                   static_cast<double>(units.size()));
    };
    run_round(run, study, std::span(units).subspan(first, count), target, progress, context);
  }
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
