#include "host/analysis/evaluate/evaluate.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "host/analysis/evaluate/replicate.hpp"
#include "host/models/choose_target.hpp"

namespace nadir {
namespace {

/// Holds a replicate from its first fit to its last, so that memory is flat in their number.
class StudyBatch {
 public:
  /// A replicate that needs no fit is saved at once.
  StudyBatch(const Study& study, LongRun& run, const Context& context)
      : study_(study), run_(run), context_(context), fits_(planned_fits(study)) {
    for (const std::size_t unit : run.pending()) {
      const std::size_t patients = study.cohort.patients.size();
      if (fits_.empty() ||
          !study.can_fit(bootstrap_split(patients, study.options.sampler.seed, unit + 1))) {
        run.save(unit, Replicate(study, unit + 1, {}).result().to_rows());
      } else {
        units_.push_back(unit);
      }
    }
  }

  std::size_t count() const { return units_.size() * fits_.size(); }

  Fit make(std::size_t index) {
    const std::size_t unit = units_[index / fits_.size()];
    Fit fit = replicate(unit).make(index % fits_.size());
    if (study_.options.keep_draws) fit.store = context_.draw_store(draws_name(index));
    return fit;
  }

  void done(std::size_t index, const FitResult& fit) {
    const std::size_t unit = units_[index / fits_.size()];
    Replicate& owner = replicate(unit);
    owner.take(index % fits_.size(), fit, context_);
    fit.draws->close();
    if (!owner.count_finished()) return;
    run_.save(unit, owner.result().to_rows());
    const std::scoped_lock lock(mutex_);
    open_.erase(unit);
  }

 private:
  Replicate& replicate(std::size_t unit) {
    const std::scoped_lock lock(mutex_);
    return open_.try_emplace(unit, study_, unit + 1, fits_).first->second;
  }

  std::string draws_name(std::size_t index) const {
    const EvaluateOptions& options = study_.options;
    const PlannedFit& fit = fits_[index % fits_.size()];
    return fmt::format(
        "draws/replicate-{}{}-{}", units_[index / fits_.size()] + 1,
        fit.landmarks > 1 ? "" : fmt::format("-landmark-{}", options.landmarks[fit.first_landmark]),
        options.model_name(fit.model));
  }

  const Study& study_;
  LongRun& run_;
  const Context& context_;
  std::vector<PlannedFit> fits_;
  std::vector<std::size_t> units_;
  std::map<std::size_t, Replicate> open_;
  std::mutex mutex_;
};

}  // namespace

Evaluation evaluate(const Dataset& data, const EvaluateOptions& options, const Context& context) {
  context.begin();
  const Study study(data, options);
  const SamplerSettings& sampler = study.options.sampler;
  const Target target =
      choose_target(context.device, sampler, options.replicates * planned_fits(study).size());
  LongRun run({"replicate", options.replicates, target, study.cohort.sources}, context);
  StudyBatch batch(study, run, context);
  run_batch({.count = batch.count(),
             .make = [&](std::size_t index) { return batch.make(index); },
             .done = [&](std::size_t index, const FitResult& fit) { batch.done(index, fit); },
             .progress = [&](double share) { run.progress(share); }},
            sampler, target, context);
  Evaluation evaluation = conclude_evaluation(options, study.outline, run.finish(), context);
  evaluation.findings.left_out = study.cohort.left_out;
  evaluation.findings.facts.merge(target_facts(target));
  return evaluation;
}

}  // namespace nadir
