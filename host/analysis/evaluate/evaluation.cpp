#include "host/analysis/evaluate/evaluation.hpp"

#include <fmt/core.h>

#include <map>
#include <mutex>

#include "host/analysis/evaluate/replicate.hpp"
#include "host/io/draw_file.hpp"
#include "host/models/choose_target.hpp"
#include "host/options/sampler_options.hpp"

namespace nadir {
namespace {

/// Holds a replicate from its first fit to its last, so that memory is flat in their number.
class StudyBatch {
 public:
  /// A replicate that needs no fit is saved at once.
  StudyBatch(const Study& study, LongRun& run)
      : study_(study), run_(run), fits_(planned_fits(study)) {
    for (const std::size_t unit : run.pending()) {
      const std::size_t patients = study.cohort.patients.size();
      if (fits_.empty() ||
          !study.can_fit(bootstrap_split(patients, study.sampler.seed, unit + 1))) {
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
    if (study_.plan.keep_draws) {
      fit.store = std::make_shared<DrawFile>(run_.unit_file(draws_name(index)));
    }
    return fit;
  }

  void done(std::size_t index, const FitResult& fit) {
    const std::size_t unit = units_[index / fits_.size()];
    Replicate& owner = replicate(unit);
    owner.take(index % fits_.size(), fit);
    if (auto* file = dynamic_cast<DrawFile*>(fit.draws.get())) file->close();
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
    const StudySettings& plan = study_.plan;
    const PlannedFit& fit = fits_[index % fits_.size()];
    return fmt::format(
        "draws/replicate-{}{}-{}.nc", units_[index / fits_.size()] + 1,
        fit.landmarks > 1 ? "" : fmt::format("-landmark-{}", plan.landmarks[fit.first_landmark]),
        study_model_name(plan.models[fit.model]));
  }

  const Study& study_;
  LongRun& run_;
  std::vector<PlannedFit> fits_;
  std::vector<std::size_t> units_;
  std::map<std::size_t, Replicate> open_;
  std::mutex mutex_;
};

}  // namespace

ExitStatus run_study(Cohort cohort, const Settings& settings, Result& result) {
  const Study study(std::move(cohort), settings, result);
  const std::size_t replicates = study.plan.replicates;
  const Target target = choose_target(read_context(settings).device, study.sampler,
                                      replicates * planned_fits(study).size());
  LongRun run(result, settings, {"replicate", replicates}, target);
  StudyBatch batch(study, run);
  run_batch({.count = batch.count(),
             .make = [&](std::size_t index) { return batch.make(index); },
             .done = [&](std::size_t index, const FitResult& fit) { batch.done(index, fit); },
             .progress = [&](double share) { run.progress(share); }},
            study.sampler, target);
  return run.finish(conclude_study);
}

}  // namespace nadir
