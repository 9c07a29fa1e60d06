#include "host/analysis/evaluate/outcomes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/core/result_table.hpp"
#include "host/core/statistics.hpp"

namespace nadir {
namespace {

WindowStatus window_status(const FollowUp& patient, ForecastWindow window, LostPatients lost) {
  const auto& [days, event, further, clear_until] = patient;
  if (event && event->confirmed <= window.landmark) return WindowStatus::progressed_before;
  const auto next = std::ranges::upper_bound(days, window.landmark);
  if (next == days.begin()) return WindowStatus::no_value;
  if (event && event->day <= window.end) return WindowStatus::event;
  if (next == days.end()) return WindowStatus::left_before;
  const bool seen =
      lost == LostPatients::weighted ? clear_until >= window.end : *next <= window.end;
  return seen ? WindowStatus::no_event : WindowStatus::censored;
}

/// The day on which a patient at risk leaves the window.
double exit_day(const FollowUp& patient, WindowStatus status, ForecastWindow window) {
  const double day = status == WindowStatus::event ? patient.event->confirmed : patient.clear_until;
  return std::clamp(day, window.landmark, window.end);
}

/// Kaplan-Meier's weights by redistribution to the right: the weight of a patient who is lost goes
/// in equal parts to those who stay longer. At a tie, known outcomes come first.
void weigh_by_censoring(std::vector<WindowOutcome>& outcomes, const std::vector<double>& exits) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (outcomes[i].at_risk()) order.push_back(i);
  }
  std::ranges::stable_sort(order, {},
                           [&](auto i) { return std::pair(exits[i], !outcomes[i].known()); });
  double weight = 1;
  auto remaining = static_cast<double>(order.size());
  for (const std::size_t i : order) {
    outcomes[i].weight = outcomes[i].known() ? weight : 0;
    if (!outcomes[i].known()) weight *= remaining / (remaining - 1);
    --remaining;
  }
  // The last patient was lost, so no one stands for those who would have reached the end.
  if (std::isinf(weight)) {
    for (const std::size_t i : order) outcomes[i].weight = undefined;
  }
}

}  // namespace

std::vector<std::optional<double>> first_further_events(const Dataset& data, const Cohort& cohort,
                                                        const std::vector<std::string>& names,
                                                        std::vector<std::string>& notes) {
  std::vector<std::optional<double>> first(cohort.patients.size());
  for (const std::string& name : names) {
    const std::vector<TimeToEvent> events = data.patient_table().event(cohort, name);
    std::size_t unknown = 0;
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (std::isnan(events[i].time)) {
        ++unknown;
      } else if (events[i].happened) {
        first[i] = std::min(first[i].value_or(INFINITY), events[i].time);
      }
    }
    if (unknown == 0) continue;
    notes.push_back(fmt::format("The event '{}' is missing for {}, and taken not to occur.", name,
                                counted(unknown, "patient")));
  }
  return first;
}

FollowUp follow_up(const ProgressionRule& rule, const Patient& patient,
                   std::optional<double> further_event) {
  FollowUp course;
  for (const Assessment& day : assessments(rule, patient)) course.days.push_back(day.time);
  const Standing standing = standing_at(rule, patient);
  course.event = standing.progression;
  course.clear_until = course.days.empty() ? 0 : course.days.back();
  if (rule.dating == ProgressionRule::Dating::first && standing.high_values > 0) {
    course.clear_until = std::nextafter(standing.first_high, 0.0);
  }
  if (further_event && (!course.event || *further_event < course.event->confirmed)) {
    course.further = true;
    course.event = {*further_event, *further_event};
  }
  return course;
}

std::string_view status_name(WindowStatus status) {
  constexpr std::array names{"no-value", "progressed-before", "left-before",
                             "event",    "no-event",          "censored"};
  return names.at(static_cast<std::size_t>(status));
}

std::vector<WindowOutcome> window_outcomes(std::span<const FollowUp> follow_ups,
                                           std::span<const std::size_t> patients,
                                           ForecastWindow window, LostPatients lost) {
  std::vector<WindowOutcome> outcomes;
  std::vector<double> exits;
  for (const std::size_t patient : patients) {
    WindowOutcome& outcome = outcomes.emplace_back();
    outcome.status = window_status(follow_ups[patient], window, lost);
    outcome.weight = outcome.known() ? 1 : 0;
    exits.push_back(exit_day(follow_ups[patient], outcome.status, window));
  }
  if (lost == LostPatients::weighted) weigh_by_censoring(outcomes, exits);
  return outcomes;
}

double event_rate(std::span<const WindowOutcome> outcomes) {
  double events = 0;
  double total = 0;
  for (const WindowOutcome& outcome : outcomes) {
    total += outcome.weight;
    if (outcome.status == WindowStatus::event) events += outcome.weight;
  }
  return events > 0 ? events / total : undefined;
}

double further_event_risk(std::span<const FollowUp> follow_ups,
                          std::span<const std::size_t> patients, ForecastWindow window) {
  double events = 0;
  double days = 0;
  for (const std::size_t index : patients) {
    const FollowUp& patient = follow_ups[index];
    const WindowStatus status = window_status(patient, window, LostPatients::weighted);
    if (!WindowOutcome{status}.at_risk()) continue;
    days += exit_day(patient, status, window) - window.landmark;
    if (status == WindowStatus::event && patient.further) ++events;
  }
  return events > 0 ? -std::expm1(-events / days * (window.end - window.landmark)) : 0;
}

}  // namespace nadir
