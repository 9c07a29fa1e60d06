#include "host/analysis/survival/survival.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/evaluate/outcomes.hpp"
#include "host/analysis/fit/fit_curve.hpp"
#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/models/choose_target.hpp"

namespace nadir {
namespace {

constexpr std::string_view marker_event = "progression";

std::string usual_event(const std::vector<std::string>& names) {
  for (const char* usual : {"pfs", "os"}) {
    for (const std::string& name : names) {
      if (same_word(name, usual)) return name;
    }
  }
  if (names.size() > 1)
    throw OptionError("survival.event",
                      "give --event one of " + short_list(names) + ", or progression");
  return names.empty() ? std::string(marker_event) : names.front();
}

std::vector<TimeToEvent> progression_times(Survival& study, const Dataset& data,
                                           std::vector<std::string>& notes) {
  const Cohort& cohort = study.cohort;
  const ProgressionRule rule = study.options.rule.in_unit(cohort.unit, cohort.marker);
  const std::vector<std::string>& further = study.options.further_events;
  study.event = fmt::format(
      "{}: {}",
      further.empty() ? "marker progression only" : short_list(further) + " or marker progression",
      describe_rule(rule, cohort.unit));
  std::vector<TimeToEvent> times;
  const auto first_further = first_further_events(data, cohort, further, notes);
  for (std::size_t i = 0; i < cohort.patients.size(); ++i) {
    const FollowUp course = follow_up(rule, cohort.patients[i], first_further[i]);
    times.push_back(
        {course.event ? course.event->day : course.clear_until, course.event.has_value()});
  }
  return times;
}

std::vector<TimeToEvent> event_times(Survival& study, const Dataset& data,
                                     std::vector<std::string>& notes) {
  const std::optional<PatientTable>& patients = data.patients;
  const std::vector<std::string> in_file =
      patients ? patients->event_names() : std::vector<std::string>();
  const std::string name = study.options.event ? *study.options.event : usual_event(in_file);
  if (name == marker_event && std::ranges::count(in_file, name) == 0) {
    return progression_times(study, data, notes);
  }
  if (!patients)
    throw OptionError("survival.event",
                      "add --patients FILE with that event's columns, or give progression");
  study.event = fmt::format("{}, from the patient file", name);
  return patients->event(study.cohort, name);
}

/// Empty for a patient who is at risk.
std::string why_not_at_risk(const TimeToEvent& event, std::optional<double> landmark) {
  if (std::isnan(event.time)) return "the event's time or status is missing";
  if (!landmark || event.time > *landmark) return "";
  return event.happened ? "had the event by the landmark" : "was not followed past the landmark";
}

/// Days typed for cycles put the landmark far beyond everyone's follow-up.
void refuse_distant_landmark(const Survival& study, const std::vector<TimeToEvent>& events) {
  double longest = 0;
  for (const TimeToEvent& event : events) longest = std::fmax(longest, event.time);
  for (const Patient& patient : study.cohort.patients)
    longest = std::max(longest, patient.visits.back().time);
  const double landmark = study.options.landmark.value_or(0);
  if (landmark <= 2 * longest) return;
  throw OptionError(
      "survival.landmark",
      fmt::format("that is day {:g}, and no patient is followed past day {:g}, so give "
                  "--landmark in cycles of {:g} days, and check --time-unit",
                  landmark, longest, study.options.cycle));
}

/// Drops the later values, and the patients who then have none.
void cut_at_landmark(Survival& study, const std::vector<TimeToEvent>& events) {
  Cohort& cohort = study.cohort;
  const std::optional<double> landmark = study.options.landmark;
  std::vector<Patient> kept;
  for (std::size_t i = 0; i < events.size(); ++i) {
    Patient& patient = cohort.patients[i];
    std::erase_if(patient.visits,
                  [&](const Visit& visit) { return landmark && visit.time > *landmark; });
    if (patient.visits.empty()) {
      cohort.left_out.push_back({cohort.file, 0, patient.id, "has no value up to the landmark"});
      continue;
    }
    if (const std::string reason = why_not_at_risk(events[i], landmark); reason.empty()) {
      study.times.emplace_back(
          EventTime{events[i].time - landmark.value_or(0), events[i].happened});
    } else {
      study.times.emplace_back();
      cohort.left_out.push_back(
          {cohort.file, 0, patient.id, reason + ": in the fit, but not in the survival analysis"});
    }
    kept.push_back(std::move(patient));
  }
  cohort.patients = std::move(kept);
}

std::vector<FittedEffect> fitted_effects(const CurveSpec& curve, const Verdict& verdict) {
  std::vector<FittedEffect> effects;
  // The first effect, of the early response, comes last.
  for (int place = 1; place < curve.size(); ++place) {
    const int index = place % (curve.size() - 1);
    FittedEffect& effect = effects.emplace_back(
        FittedEffect{curve.effects[index].name, curve.transformed_name(index)});
    for (const Summary& patient : summaries_of(verdict, effect.name)) {
      effect.natural.push_back(patient.q50);
      effect.transformed.push_back(curve.transformed(index, patient.q50));
    }
  }
  return effects;
}

}  // namespace

Survival analyse_survival(const Dataset& data, const SurvivalOptions& options,
                          const Context& context) {
  context.begin();
  Survival study{options, data.cohort};
  prepare_for_curve(study.cohort, options.model);
  std::vector<std::string> notes;
  const std::vector<TimeToEvent> events = event_times(study, data, notes);
  refuse_distant_landmark(study, events);
  cut_at_landmark(study, events);
  if (study.cohort.patients.empty()) {
    throw OptionError("survival.landmark",
                      "no patient has a value by then, so give a later --landmark");
  }
  const Covariates covariates(data, study.cohort, options.covariates);
  study.covariates = covariates.at(options.landmark.value_or(HUGE_VAL)).variables;
  std::ranges::copy(covariates.notes(), std::back_inserter(notes));
  add_provenance(study.cohort, covariates);

  // Without covariates, which the tests would otherwise find by construction.
  const ModelChoice choice = choose_model(options.model, all_patients(study.cohort),
                                          study.cohort.unit, options.sampler, context);
  const CurveFit fit = whole_cohort_fit(study.cohort, choice.model);
  study.model = fit.model;
  study.sampled = run_fit({.posterior = curve_posterior(fit)}, options.sampler,
                          choose_target(context.device, options.sampler, 1), context);
  study.effects = fitted_effects(fit.model.curve, study.sampled.verdict);

  Findings& findings = study.findings = {
      .verdict = {origin_sentence(options)},
      .left_out = study.cohort.left_out,
      .facts = {{"event", study.event}, {"landmark_day", options.landmark.value_or(undefined)}}};
  add_error_choice(findings, choice, study.cohort.unit);
  add_convergence(findings, study.sampled);
  if (!study.sampled.verdict.converged && options.landmark) {
    findings.shortfalls.emplace_back(
        "A later --landmark would give the fit more values of each patient.");
  }
  compare_by_effects(study);
  std::ranges::copy(notes, std::back_inserter(findings.verdict));
  test_covariates(study);
  return study;
}

std::string origin_sentence(const SurvivalOptions& options) {
  if (options.landmark) {
    return fmt::format(
        "Effects come from values up to day {:g}, the landmark, and survival runs from then.",
        *options.landmark);
  }
  return "Effects come from the whole follow-up, which the event itself cuts short, so their "
         "association with survival is partly circular.";
}

}  // namespace nadir
