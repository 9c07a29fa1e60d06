#include "host/analysis/forecast/prediction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/fit/patient_panel.hpp"
#include "host/analysis/forecast/predictor.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/core/statistics.hpp"
#include "host/data/cells.hpp"
#include "host/data/covariates.hpp"
#include "host/data/units.hpp"
#include "host/diagnostics/pooled_draws.hpp"
#include "host/models/choose_target.hpp"
#include "host/options/forecast_options.hpp"
#include "host/options/model_options.hpp"
#include "host/options/sampler_options.hpp"
#include "host/report/fit_output.hpp"
#include "host/report/progress.hpp"
#include "host/report/result.hpp"

namespace nadir {
namespace {

constexpr std::size_t draws_in_a_band = 1000;
constexpr double unusual_baseline = 4;    // between-patient SDs
constexpr double unusual_scatter = 1e-4;  // tail probability

/// Values are read as the fit read them, except that no patient has too few.
void read_as_fitted(const SavedModel& model, Cohort& cohort, Settings& settings) {
  if (!model.marker.empty() && !cohort.marker.empty() && !same_word(model.marker, cohort.marker)) {
    throw InputError(fmt::format(
        "{} holds {}, but the fit is of {}; choose that with --marker, or name the two alike.",
        cohort.file, cohort.marker, model.marker));
  }
  settings.set({"curve.censoring", model.censoring});
  settings.set({"curve.baseline", model.baseline == Baseline::pooled ? "pooled" : "first-value"});
  settings.set({"curve.baseline_window", fmt::format("{}", model.baseline_window)});
  settings.set({"curve.min_positive", "0"});
  prepare_for_curve(cohort, read_model_options(settings, model.curve));
  if (model.error != ErrorModel::lognormal) return;
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      if (visit.value > 0) continue;
      throw InputError(fmt::format(
          "{}, row {}, value column (patient {}): the fit has lognormal error, which needs a "
          "detection limit for a zero. Write it as <LIMIT.",
          cohort.file, visit.row, patient.id));
    }
  }
}

/// How far the first value lies from the fitted patients' m0, in their SDs; 0 if that is unknown.
double baseline_distance(const SavedModel& model, const Patient& patient) {
  const Visit& first = patient.visits.front();
  if (model.baseline != Baseline::pooled || first.censored || first.time > 0) return 0;
  const std::size_t m0 = effect_names(model.curve).size() - 1;
  const double alpha = model.population.alpha.at(m0).front();
  return first.value > 0 ? (std::log(first.value) - alpha) / model.population.omega.at(m0).front()
                         : 0;
}

/// Where only the fit or only the new values have a unit, it stands for both, unless the values'
/// size speaks against that.
void settle_units(Prediction& prediction) {
  SavedModel& model = prediction.model;
  Cohort& cohort = prediction.cohort;
  if (model.unit.empty() == cohort.unit.empty()) return;
  const std::string remedy =
      model.unit.empty() ? "give --unit to the fit as well" : "declare theirs with --unit";
  const std::string unit = model.unit + cohort.unit;
  prediction.notes.push_back(
      model.unit.empty()
          ? fmt::format("The fit declared no unit, and is taken to be in {} like these values.",
                        unit)
          : fmt::format("The values are taken to be in the fit's unit, {}.", unit));
  model.unit = cohort.unit = unit;
  std::vector<double> distances;
  for (const Patient& patient : cohort.patients) {
    distances.push_back(baseline_distance(model, patient));
  }
  if (std::abs(median(distances)) > unusual_baseline) {
    throw InputError(fmt::format(
        "{}: the first values are far from those of the fit, so the units may differ; {}.",
        cohort.file, remedy));
  }
}

Design design_of_new_patients(const Prediction& prediction, const Settings& settings,
                              std::optional<double> landmark, Result& result,
                              std::vector<std::string>& notes) {
  const std::optional<Encoding>& encoding = prediction.model.encoding;
  if (!encoding) return {};
  if (!encoding->series().empty() && std::isinf(encoding->landmark())) {
    throw InputError(
        "the fit summarised lab series over the whole follow-up, which a new patient does not "
        "have yet; fit again with --landmark.");
  }
  const Covariates covariates(prediction.cohort, settings, *encoding);
  result.add_sources(covariates.sources());
  result.leave_out(covariates.left_out());
  notes.insert(notes.end(), covariates.notes().begin(), covariates.notes().end());
  return encoding->apply(
      covariates.at(std::min(encoding->landmark(), landmark.value_or(INFINITY))));
}

std::vector<double> reported_cycles(const Settings& settings) {
  const double horizon = settings.number("relapse.horizon");
  std::vector<double> cycles = settings.numbers("predict.cycles", positive);
  std::erase_if(cycles, [&](double count) { return count >= horizon; });
  cycles.push_back(horizon);
  std::sort(cycles.begin(), cycles.end());
  cycles.erase(std::unique(cycles.begin(), cycles.end()), cycles.end());
  return cycles;
}

double risk_within(const Risk& risk, const ForecastSettings& forecast, double days) {
  const auto steps = static_cast<std::size_t>(days / forecast.step() * (1 + 1e-9));
  return risk.by_step.at(std::clamp<std::size_t>(steps, 1, risk.by_step.size()) - 1);
}

double longest_gap(const Risk& risk, const ForecastSettings& forecast, double limit) {
  const auto beyond = std::upper_bound(risk.by_step.begin(), risk.by_step.end(), limit);
  return static_cast<double>(beyond - risk.by_step.begin()) * forecast.step();
}

/// Days for which no patient of the fit went unseen.
double longest_training_gap(const SavedModel& model) {
  return model.monitoring.gaps.empty() ? INFINITY : model.monitoring.gaps.back();
}

/// Days typed for cycles put the landmark many times further than anyone's follow-up.
std::optional<double> given_landmark(const Prediction& prediction, const Settings& settings) {
  const auto cycles = settings.number_or_auto("predict.landmark", {0, 1000});
  if (!cycles) return std::nullopt;
  double last_visit = 0;
  for (const Patient& patient : prediction.cohort.patients)
    last_visit = std::max(last_visit, patient.visits.back().time);
  const double day = *cycles * prediction.forecast.cycle;
  if (day > 5 * (last_visit + longest_training_gap(prediction.model))) {
    settings.refuse("predict.landmark", fmt::format("that is day {:g}, and the last visit is on "
                                                    "day {:g}, so give it in cycles of {:g} days",
                                                    day, last_visit, prediction.forecast.cycle));
  }
  return day;
}

std::string caution_for(const SavedModel& model, const NewPatient& patient,
                        const DrawStore& draws) {
  const auto& visits = patient.patient->visits;
  const auto values = static_cast<double>(std::count_if(
      visits.begin(), visits.end(), [&](const Visit& at) { return at.time <= patient.landmark; }));
  if (values == 0) return "There is no value up to the landmark.";
  const double score =
      mean(spaced_draws(draws, draws.layout().column("noise_score"), draws_in_a_band));
  if (score > 0 && chi_squared_tail(score + values, values) < unusual_scatter) {
    return "The values lie much further from the curve than those of the fit did; check them and "
           "their unit.";
  }
  if (std::abs(baseline_distance(model, *patient.patient)) > unusual_baseline) {
    return "The first value is far from those of the fit; check its unit.";
  }
  const double unseen = patient.landmark - visits[static_cast<std::size_t>(values) - 1].time;
  if (unseen > longest_training_gap(model)) {
    return fmt::format("The last value is {:g} days old, longer than any gap in the fit.", unseen);
  }
  return "";
}

Panel risk_panel(const Prediction& prediction, const Patient& patient, double landmark,
                 const Risk& risk) {
  const double origin = landmark + patient.start_date.value_or(0);
  Layer line{.label = "Chance of progression", .x = {origin}, .y = {0}, .colour = Colour::purple};
  const std::size_t stride = risk.by_step.size() / 60 + 1;
  for (std::size_t step = (risk.by_step.size() - 1) % stride; step < risk.by_step.size();
       step += stride) {
    line.x.push_back(origin + static_cast<double>(step + 1) * prediction.forecast.step());
    line.y.push_back(significant(100 * risk.by_step[step]));
  }
  Layer limit = horizontal_rule(100 * prediction.risk_limit, "Risk limit");
  limit.colour = Colour::orange;
  return {.x = patient.start_date ? Axis{"Date", AxisScale::calendar} : Axis{"Days of treatment"},
          .y = {.label = "Chance of progression (%)", .min = 0, .max = 100},
          .layers = {limit, line}};
}

/// In the lab's unit.
std::vector<Panel> page_panels(const Prediction& prediction, std::size_t index, double landmark,
                               const DrawStore& draws, const Risk& risk) {
  const SavedModel& model = prediction.model;
  const Patient& patient = prediction.cohort.patients[index];
  EffectDraws effects = spaced_effects(draws, model.curve, 0, draws_in_a_band);
  const std::size_t m0 = effect_names(model.curve).size() - 1;
  const double factor = unit_factor(model.unit, prediction.cohort.unit).value_or(1);
  for (auto& draw : effects) draw.at(m0) *= factor;
  const double end = landmark + prediction.forecast.horizon;
  Panel curve = patient_panel(patient, prediction.cohort, effects,
                              {.curve = model.curve,
                               .error = model.error,
                               .rule = prediction.forecast.rule,
                               .landmark = landmark,
                               .until = std::max(end, patient.visits.back().time),
                               .time = TimeAxis::calendar});
  curve.title.clear();
  return {std::move(curve), risk_panel(prediction, patient, landmark, risk)};
}

}  // namespace

Prediction predict_cohort(SavedModel model, Cohort cohort, Settings settings, Result& result) {
  read_as_fitted(model, cohort, settings);
  result.add_cohort(cohort);
  Prediction prediction{.model = std::move(model), .cohort = std::move(cohort)};
  settle_units(prediction);
  const SavedModel& saved = prediction.model;
  prediction.forecast = read_forecast_options(settings).in_unit(prediction.cohort.unit);
  prediction.cycles = reported_cycles(settings);
  prediction.risk_limit = settings.number("predict.risk_limit", unit_interval);
  const auto pages = static_cast<std::size_t>(settings.integer("predict.pages"));
  const std::optional<double> landmark = given_landmark(prediction, settings);

  Cohort as_fitted = prediction.cohort;
  if (!saved.unit.empty()) convert_unit(as_fitted, saved.unit);
  std::vector<NewPatient> patients;
  for (const Patient& patient : as_fitted.patients) {
    patients.push_back({&patient, landmark.value_or(patient.visits.back().time)});
  }
  const Design design =
      design_of_new_patients(prediction, settings, landmark, result, prediction.notes);
  const Predictor predictor(
      saved, read_forecast_options(settings).in_unit(saved.unit), read_sampler_settings(settings),
      settings.number("predict.max_mcse", {1e-3, 1}),
      choose_target(read_context(settings).device, read_sampler_settings(settings), 0));

  prediction.patients.resize(patients.size());
  Progress progress(settings, "Forecasting");
  predictor.run(patients, design, {}, [&](std::size_t i, const FitResult& fit, const Risk& risk) {
    const ForecastSettings& forecast = prediction.forecast;
    PatientForecast& made = prediction.patients[i];
    made.landmark = patients[i].landmark;
    made.standing = standing_at(forecast.rule, prediction.cohort.patients[i].visits, made.landmark);
    for (const double cycles : prediction.cycles) {
      made.risks.push_back(risk_within(risk, forecast, cycles * forecast.cycle));
    }
    made.mcse = risk.mcse;
    made.longest_gap = longest_gap(risk, forecast, prediction.risk_limit);
    made.verdict = fit.verdict;
    made.caution = caution_for(saved, patients[i], *fit.draws);
    if (i < pages) made.panels = page_panels(prediction, i, made.landmark, *fit.draws, risk);
    if (i == 0) {
      Findings findings;
      add_sampler_facts(findings, fit.backend, fit.sampler);
      result.add(findings);
    }
    progress.count_one_of(patients.size());
  });
  return prediction;
}

}  // namespace nadir
