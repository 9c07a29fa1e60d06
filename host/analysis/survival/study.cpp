#include "host/analysis/survival/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/evaluate/outcomes.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/patient_table.hpp"
#include "host/options/forecast_options.hpp"
#include "host/options/model_options.hpp"
#include "host/report/fit_output.hpp"

namespace nadir {
namespace {

constexpr std::string_view marker_event = "progression";

SurvivalSettings read_survival_settings(const Settings& settings) {
  const bool whole =
      settings.choice<bool>("survival.follow_up", {{"landmark", false}, {"whole", true}});
  if (whole && settings.given("survival.landmark")) {
    settings.refuse(
        "survival.landmark",
        "the whole follow-up is in use, so leave it out or add --set survival.follow_up=landmark");
  }
  const double landmark =
      settings.number("survival.landmark", positive) * settings.number("relapse.cycle", positive);
  return {.curve = read_curve(settings, "survival.curve"),
          .landmark = whole ? std::nullopt : std::optional(landmark),
          .interval = settings.number("survival.interval", {0.01, 0.9999}),
          .variances = settings.choice<Variances>(
              "survival.variances", {{"unequal", Variances::unequal}, {"equal", Variances::equal}}),
          .scale = settings.choice<EffectScale>(
              "survival.scale",
              {{"transformed", EffectScale::transformed}, {"natural", EffectScale::natural}}),
          .false_discovery_rate = settings.number("survival.false_discovery_rate", unit_interval)};
}

std::string chosen_event(const Settings& settings, const std::optional<PatientTable>& patients) {
  std::string asked = settings.text("survival.event");
  if (asked != "auto") return asked;
  if (!patients || settings.given("progression.rule") || settings.given("progression.events"))
    return std::string(marker_event);
  const std::vector<std::string> names = patients->event_names();
  for (const char* usual : {"pfs", "os"}) {
    for (const std::string& name : names) {
      if (same_word(name, usual)) return name;
    }
  }
  if (names.size() > 1)
    settings.refuse("survival.event",
                    "give --event one of " + short_list(names) + ", or progression");
  return names.empty() ? std::string(marker_event) : names.front();
}

std::vector<TimeToEvent> progression_times(SurvivalStudy& study, const Settings& settings) {
  const Cohort& cohort = study.cohort;
  const ProgressionRule rule = read_rule_options(settings).in_unit(cohort.unit);
  const std::vector<std::string> further = settings.texts("progression.events");
  study.event = fmt::format(
      "{}: {}",
      further.empty() ? "marker progression only" : short_list(further) + " or marker progression",
      describe_rule(rule, cohort.unit));
  std::vector<TimeToEvent> times;
  Dataset data;
  if (PatientTable::given(settings)) data.patients.emplace(settings);
  const auto first_further = first_further_events(data, cohort, further, study.notes);
  for (std::size_t i = 0; i < cohort.patients.size(); ++i) {
    const FollowUp course = follow_up(rule, cohort.patients[i], first_further[i]);
    times.push_back(
        {course.event ? course.event->day : course.clear_until, course.event.has_value()});
  }
  return times;
}

std::vector<TimeToEvent> event_times(SurvivalStudy& study, const Settings& settings) {
  std::optional<PatientTable> patients;
  if (PatientTable::given(settings)) patients.emplace(settings);
  const std::string name = chosen_event(settings, patients);
  const std::vector<std::string> in_file =
      patients ? patients->event_names() : std::vector<std::string>();
  if (name == marker_event && std::count(in_file.begin(), in_file.end(), name) == 0) {
    return progression_times(study, settings);
  }
  if (!patients)
    settings.refuse("survival.event",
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
void refuse_distant_landmark(const SurvivalStudy& study, const std::vector<TimeToEvent>& events,
                             const Settings& settings) {
  double longest = 0;
  for (const TimeToEvent& event : events) longest = std::fmax(longest, event.time);
  for (const Patient& patient : study.cohort.patients)
    longest = std::max(longest, patient.visits.back().time);
  const double landmark = study.settings.landmark.value_or(0);
  if (landmark <= 2 * longest) return;
  settings.refuse("survival.landmark",
                  fmt::format("that is day {:g}, and no patient is followed past day {:g}, so give "
                              "--landmark in cycles of {:g} days, and check --time-unit",
                              landmark, longest, settings.number("relapse.cycle")));
}

/// Drops the later values, and the patients who then have none.
void cut_at_landmark(SurvivalStudy& study, const std::vector<TimeToEvent>& events) {
  Cohort& cohort = study.cohort;
  const std::optional<double> landmark = study.settings.landmark;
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

}  // namespace

SurvivalStudy prepare_survival(Cohort cohort, const Settings& settings) {
  SurvivalStudy study{read_survival_settings(settings), std::move(cohort)};
  prepare_for_curve(study.cohort, read_model_options(settings, study.settings.curve));
  const std::vector<TimeToEvent> events = event_times(study, settings);
  refuse_distant_landmark(study, events, settings);
  cut_at_landmark(study, events);
  if (study.cohort.patients.empty()) {
    settings.refuse("survival.landmark",
                    "no patient has a value by then, so give a later --landmark");
  }
  const Covariates covariates(study.cohort, settings);
  study.covariates = covariates.at(study.settings.landmark.value_or(HUGE_VAL)).variables;
  study.notes.insert(study.notes.end(), covariates.notes().begin(), covariates.notes().end());
  Cohort& used = study.cohort;
  used.sources.insert(used.sources.end(), covariates.sources().begin(), covariates.sources().end());
  used.left_out.insert(used.left_out.end(), covariates.left_out().begin(),
                       covariates.left_out().end());
  return study;
}

std::vector<FittedEffect> fitted_effects(CurveKind curve, const Verdict& verdict) {
  std::vector<FittedEffect> effects;
  const std::vector<std::string> names = effect_names(curve);
  for (const char* name : {"rho_r", "pi_r", "rho_s"}) {
    const auto index =
        static_cast<int>(std::find(names.begin(), names.end(), name) - names.begin());
    if (index == std::ssize(names)) continue;
    FittedEffect& effect = effects.emplace_back(FittedEffect{name});
    for (const Summary& patient : summaries_of(verdict, name)) {
      effect.natural.push_back(patient.q50);
      effect.transformed.push_back(transformed_effect(curve, index, patient.q50));
    }
  }
  return effects;
}

}  // namespace nadir
