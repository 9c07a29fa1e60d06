#include "host/report/fit/patient_panel.hpp"

#include <algorithm>
#include <cmath>

#include "host/models/progression.hpp"

namespace nadir {
namespace {

Layer fitted_curve(const PatientCurve& curve) {
  Layer layer{.label = "Fitted curve, 95% band", .x = curve.days, .colour = Colour::blue};
  for (const Interval& interval : curve.fitted) {
    layer.y.push_back(significant(interval.middle));
    layer.lower.push_back(significant(interval.lower));
    layer.upper.push_back(significant(interval.upper));
  }
  return layer;
}

Layer resistant_part(const PatientCurve& curve) {
  Layer layer{.label = "Resistant part",
              .x = curve.days,
              .colour = Colour::vermilion,
              .stroke = Stroke::dashed};
  for (const double value : curve.resistant) layer.y.push_back(significant(value));
  return layer;
}

/// The level over which the next value would be high, which falls with the nadir.
Layer progression_line(const Patient& patient, const PatientView& view, double until) {
  Layer layer{.mark = Mark::step,
              .label = "Progression line",
              .colour = Colour::green,
              .stroke = Stroke::dotted};
  double nadir = HUGE_VAL;
  for (const Assessment& assessment : assessments(*view.rule, patient)) {
    if (assessment.time >= until || assessment.time > view.landmark.value_or(until)) break;
    if (!(assessment.course.nadir < nadir)) continue;
    nadir = assessment.course.nadir;
    const double level = high_threshold(*view.rule, nadir);
    if (!std::isfinite(level)) continue;
    layer.x.push_back(assessment.time);
    layer.y.push_back(significant(level));
  }
  if (!layer.x.empty()) {
    layer.x.push_back(until);
    layer.y.push_back(layer.y.back());
  }
  return layer;
}

Layer visit_points(std::span<const Visit> visits, Mark mark) {
  const bool censored = mark == Mark::censored;
  Layer layer{
      .mark = mark, .label = censored ? "Below the limit" : "Measured", .colour = Colour::black};
  for (const Visit& visit : visits) {
    if (visit.censored != censored) continue;
    layer.x.push_back(visit.time);
    layer.y.push_back(visit.value);
  }
  return layer;
}

void add_visits(Panel& panel, std::span<const Visit> visits, double landmark) {
  const auto later = std::partition_point(
      visits.begin(), visits.end(), [&](const Visit& visit) { return visit.time <= landmark; });
  for (const Mark mark : {Mark::points, Mark::censored}) {
    panel.layers.push_back(visit_points({visits.begin(), later}, mark));
    if (later == visits.end()) continue;
    Layer& unused = panel.layers.emplace_back(visit_points({later, visits.end()}, mark));
    unused.label = "Later, not used";
    unused.colour = Colour::grey;
  }
}

/// A band that grows without bound, or a resistant part near zero, must not squash the values.
void frame_values(Panel& panel, const Patient& patient) {
  double least = HUGE_VAL;
  double most = 0;
  for (const Visit& visit : patient.visits) {
    if (visit.value > 0) least = std::min(least, visit.value);
    most = std::max(most, visit.value);
  }
  double top = most;
  for (const Layer& layer : panel.layers) {
    for (const double value : layer.upper.empty() ? layer.y : layer.upper)
      top = std::max(top, value);
    if (layer.mark == Mark::step && !layer.y.empty()) most = std::max(most, layer.y.back());
  }
  const bool log = panel.y.scale == AxisScale::log;
  if (most > 0) panel.y.max = std::min(top, most * (log ? 10 : 1.6));
  panel.y.min = log ? least / 5 : 0;
}

}  // namespace

std::string value_label(const Cohort& cohort) {
  return with_unit(cohort.marker.empty() ? "Value" : cohort.marker, cohort.unit);
}

Panel patient_panel(Patient patient, const Cohort& cohort, const PatientCurve& curve,
                    const PatientView& view) {
  const bool log =
      view.error == ErrorScale::lognormal &&
      (view.zero_limit > 0 || std::ranges::none_of(patient.visits, &Visit::limit_unknown));
  Panel panel{.title = patient.id,
              .x = {"Days of treatment"},
              .y = {value_label(cohort), log ? AxisScale::log : AxisScale::linear},
              .layers = {fitted_curve(curve)}};
  if (!curve.resistant.empty()) panel.layers.push_back(resistant_part(curve));
  if (view.rule) panel.layers.push_back(progression_line(patient, view, curve.until));
  if (view.landmark) {
    panel.layers.push_back(vertical_rule(*view.landmark, "Forecast from here"));
    panel.layers.back().colour = Colour::grey;
  }
  for (Visit& visit : patient.visits) {
    if (log && visit.limit_unknown()) visit.value = view.zero_limit;
  }
  add_visits(panel, patient.visits, view.landmark.value_or(HUGE_VAL));
  frame_values(panel, patient);

  if (view.time == TimeAxis::calendar && patient.start_date) {
    panel.x = {"Date", AxisScale::calendar};
    for (Layer& layer : panel.layers) {
      for (double& day : layer.x) day += *patient.start_date;
    }
  }
  return panel;
}

}  // namespace nadir
