#include "host/analysis/evaluate/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "host/analysis/evaluate/schedule_scores.hpp"
#include "host/analysis/fit/fit_curve.hpp"
#include "host/core/errors.hpp"
#include "host/core/random.hpp"
#include "host/data/units.hpp"
#include "host/models/curve_posterior.hpp"
#include "host/models/forecast/learn_correction.hpp"

namespace nadir {
namespace {

/// A study's fits need a sixth of the draws that `fit` does, so longer tuning would not pay.
constexpr int warmup_of_study = 160;

std::vector<CovariateValues> covariates_by_landmark(Study& study, const Dataset& data) {
  if (study.options.models.back() != StudyModel::covariates) return {};
  const Covariates covariates(data, study.cohort, study.options.covariates);
  add_provenance(study.cohort, covariates);
  std::ranges::copy(covariates.notes(), std::back_inserter(study.outline.notes));
  if (!covariates.has_series()) return {covariates.at()};
  std::vector<CovariateValues> values;
  for (std::size_t l = 0; l < study.options.landmarks.size(); ++l) {
    values.push_back(covariates.at(study.options.window(l).landmark));
  }
  return values;
}

/// Copies of a patient share their covariates and their values. So with enough columns a regression
/// fits every patient exactly, omega falls to 0, and the forecasts are noise. The count rests on no
/// value from after a landmark.
bool copies_would_overfit(const Study& study, std::vector<std::string>& notes) {
  if (study.covariates.empty()) return false;
  std::size_t columns = 0;
  for (const Covariate& variable : study.covariates.front().variables) {
    columns += std::max({variable.levels.size(), variable.breaks.size() + 1, std::size_t{2}}) - 1;
  }
  const std::size_t patients = study.cohort.patients.size();
  if (static_cast<double>(columns) <= study.options.copies_until * static_cast<double>(patients))
    return false;
  notes.push_back(
      fmt::format("With {} of covariates for {}, `covariates` trains on each patient of a "
                  "bootstrap sample once, since it could fit repeated patients exactly.",
                  counted(columns, "column"), counted(patients, "patient")));
  return true;
}

/// Landmarks and the horizon are in cycles, which are easily typed as days.
void check_against_follow_up(const Study& study, std::vector<std::string>& notes) {
  double last = 0;
  for (const FollowUp& course : study.follow_ups)
    last = std::max(last, course.event ? course.event->day : course.clear_until);
  const ForecastSettings& forecast = study.forecast;
  if (study.options.horizon_given && forecast.horizon > 2 * last) {
    throw OptionError("relapse.horizon",
                      fmt::format("that is {:g} days, and no patient is followed past day "
                                  "{:g}, so give it in cycles of {:g} days",
                                  forecast.horizon, last, forecast.cycle));
  }
  const double middle = study.options.window(study.options.landmarks.size() / 2).landmark;
  if (middle >= last) {
    notes.push_back(fmt::format(
        "The middle landmark is day {:g}, and no patient is followed past day {:g}: landmarks are "
        "cycles of {:g} days, and times are days unless --time-unit is given.",
        middle, last, forecast.cycle));
  }
}

ResultTable cohort_at_risk(const Study& study) {
  std::vector<std::size_t> everyone(study.follow_ups.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  ResultTable table{.columns = {"landmark", "day", "at_risk", "events", "censored"}};
  for (std::size_t l = 0; l < study.options.landmarks.size(); ++l) {
    const ForecastWindow window = study.options.window(l);
    const auto outcomes = window_outcomes(study.follow_ups, everyone, window, study.options.lost);
    table.rows.push_back(
        {study.options.landmarks[l], window.landmark,
         std::ranges::count_if(outcomes, &WindowOutcome::at_risk),
         std::ranges::count(outcomes, WindowStatus::event, &WindowOutcome::status),
         std::ranges::count(outcomes, WindowStatus::censored, &WindowOutcome::status)});
  }
  return table;
}

}  // namespace

Study::Study(const Dataset& data, EvaluateOptions given)
    : options(std::move(given)), cohort(data.cohort) {
  SamplerSettings& sampler = options.sampler;
  if (!sampler.warmup && sampler.sampler != Sampler::nuts) sampler.warmup = warmup_of_study;
  // Further passes serve only tau, which a study does not report.
  if (!sampler.regression_passes) sampler.regression_passes = 1;
  RuleOptions& rule = options.forecast.rule;
  rule = rule.for_marker(cohort.marker, cohort.unit);
  forecast = options.forecast.in_unit(rule.unit);
  rule.in_unit(cohort.unit);  // refuses a unit that does not suit it
  const bool fitted = options.fits_curve();
  if (!fitted) options.model.error = {};  // an error that is not used must refuse no value
  prepare_for_curve(cohort, options.model);
  if (!rule.unit.empty()) {
    options.model.unit_factor = unit_factor(cohort.unit, rule.unit).value();
    convert_unit(cohort, rule.unit);
  }
  // Whatever a fit would refuse is refused now, and not after hours of work.
  if (fitted) model_spec(options.model, {}, all_patients(cohort));

  outline = {cohort.patients.size(), cohort.unit};
  const auto further = first_further_events(data, cohort, options.further_events, outline.notes);
  for (std::size_t i = 0; i < cohort.patients.size(); ++i) {
    follow_ups.push_back(follow_up(forecast.rule, cohort.patients[i], further[i]));
  }
  check_against_follow_up(*this, outline.notes);
  covariates = covariates_by_landmark(*this, data);
  covariates_without_copies = copies_would_overfit(*this, outline.notes);
  outline.at_risk = cohort_at_risk(*this);
}

PreparedReplicate Study::prepare(std::size_t replicate, const Context& context) const {
  std::vector<const Patient*> patients;
  for (const std::size_t i : split_of(replicate).training) patients.push_back(&cohort.patients[i]);
  patients.erase(std::unique(patients.begin(), patients.end()), patients.end());
  const Context quiet{.device = context.device, .stop = context.stop};
  ModelSpec model =
      choose_model(options.model, patients, cohort.unit, options.sampler, quiet).model;
  PreparedReplicate prepared{.error = model.error.family};
  const bool replays = !options.schedule.risk_limits.empty();
  if (!options.learns_correction() && !replays) return prepared;
  const QuickModel quick(std::move(model), patients, options.sampler, context.device.cpu_target,
                         quiet);
  if (options.learns_correction())
    prepared.correction = learn_correction(quick, patients, forecast, quiet);
  if (replays)
    prepared.schedules = replay_replicate(*this, replicate, quick, prepared.correction, quiet);
  return prepared;
}

bool Study::can_fit(std::size_t replicate) const {
  const BootstrapSplit split = split_of(replicate);
  const auto has_value = [&](std::size_t patient) {
    return std::ranges::any_of(cohort.patients[patient].visits,
                               [](const Visit& visit) { return visit.value > 0; });
  };
  return !split.test.empty() && std::ranges::any_of(split.training, has_value);
}

BootstrapSplit bootstrap_split(std::size_t patients, std::uint64_t seed, std::size_t replicate) {
  constexpr std::uint32_t bootstrap_stream = 0xB007;
  Random random(seed, {bootstrap_stream, static_cast<std::uint32_t>(replicate)});
  std::vector<std::size_t> copies(patients);
  for (std::size_t i = 0; i < patients; ++i) ++copies[random.index(patients)];
  BootstrapSplit split;
  for (std::size_t patient = 0; patient < patients; ++patient) {
    split.training.insert(split.training.end(), copies[patient], patient);
    if (copies[patient] == 0) split.test.push_back(patient);
  }
  return split;
}

}  // namespace nadir
