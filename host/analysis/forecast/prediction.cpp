#include "host/analysis/forecast/prediction.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <set>

#include "host/analysis/fit/fit_curve.hpp"
#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/units.hpp"
#include "host/diagnostics/draws.hpp"
#include "host/models/choose_target.hpp"
#include "kernels/samplers/blocked/state.hpp"

namespace nadir {
namespace {

constexpr std::size_t draws_in_a_band = 1000;
constexpr double unusual_baseline = 4;    // between-patient SDs
constexpr double unusual_scatter = 1e-4;  // tail probability

/// Values are read as the fit read them, except that no patient has too few.
void read_as_fitted(const SavedModel& model, Cohort& cohort) {
  if (!model.marker.empty() && !cohort.marker.empty() && !same_word(model.marker, cohort.marker)) {
    throw InputError(fmt::format(
        "{} holds {}, but the fit is of {}; choose that with --marker, or name the two alike.",
        cohort.file, cohort.marker, model.marker));
  }
  prepare_for_curve(
      cohort,
      {.spec = model.spec, .baseline_window = model.baseline_window, .censoring = model.censoring});
  const ErrorSpec& error = model.spec.error;
  if (error.family.scale != ErrorScale::lognormal ||
      (error.limit_of_zeros() > 0 && model.censoring == Censoring::left))
    return;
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
  const SharedIndex index = model.spec.index();
  const int m0 = index.effects - 1;
  if (model.spec.anchored(m0) || first.censored || first.time > 0 || first.value <= 0) return 0;
  const SharedVector& shared = model.population.front().shared;
  return (std::log(first.value) - shared.at(index.alpha(m0))) /
         std::exp(shared.at(index.log_omega(m0)));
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
  prediction.findings.verdict.push_back(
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

Design design_of_new_patients(Prediction& prediction, const Dataset& data,
                              std::optional<double> landmark) {
  const std::optional<Encoding>& encoding = prediction.model.encoding;
  if (!encoding) return {};
  if (!encoding->series().empty() && std::isinf(encoding->landmark())) {
    throw InputError(
        "the fit summarised lab series over the whole follow-up, which a new patient does not "
        "have yet; fit again with --landmark.");
  }
  const Covariates covariates(data, prediction.cohort, *encoding);
  add_provenance(prediction.cohort, covariates);
  std::ranges::copy(covariates.notes(), std::back_inserter(prediction.findings.verdict));
  const CovariateValues values =
      covariates.at(std::min(encoding->landmark(), landmark.value_or(INFINITY)));
  for (auto made = prediction.patients.begin();
       std::string & caution : encoding->cautions(values, prediction.patients.size()))
    made++->caution = std::move(caution);
  return encoding->apply(values);
}

std::vector<double> reported_cycles(const std::vector<double>& wanted, double horizon) {
  std::set<double> cycles{horizon};
  for (const double count : wanted) cycles.insert(std::min(count, horizon));
  return {cycles.begin(), cycles.end()};
}

double risk_within(const Risk& risk, const ForecastSettings& forecast, double days) {
  const auto steps = static_cast<std::size_t>(days / forecast.step() * (1 + 1e-9));
  return risk.by_step.at(std::clamp<std::size_t>(steps, 1, risk.by_step.size()) - 1);
}

/// None, if the user asks for none or the model is from before there were any.
Correction correction_to_use(const SavedModel& model, const ForecastOptions& asked,
                             const ProgressionRule& rule) {
  if (!asked.corrected || model.first_format) return {};
  if (model.rule && !model.correction) return {};  // the fit was told to learn none
  if (model.correction && model.rule == rule) return *model.correction;
  throw InputError(
      fmt::format("the fit {}, so it cannot give a corrected forecast. Fit again with --unit {} "
                  "--rule {} and any other progression settings used here, or add "
                  "--set predict.correction=none for the curve's own forecast, which is often too "
                  "high on real patients.",
                  model.rule ? "was made under another progression rule"
                             : "had no unit, or none that suited its rule",
                  model.unit.empty() ? "UNIT" : model.unit, asked.rule.name));
}

/// Days for which no patient of the fit went unseen.
double longest_training_gap(const SavedModel& model) {
  return model.monitoring.gaps.empty() ? INFINITY : model.monitoring.gaps.back();
}

/// Days typed for cycles put the landmark many times further than anyone's follow-up.
std::optional<double> given_landmark(const Prediction& prediction, std::optional<double> cycles) {
  if (!cycles) return std::nullopt;
  double last_visit = 0;
  for (const Patient& patient : prediction.cohort.patients)
    last_visit = std::max(last_visit, patient.visits.back().time);
  const double day = *cycles * prediction.forecast.cycle;
  if (day > 5 * (last_visit + longest_training_gap(prediction.model))) {
    throw OptionError("predict.landmark", fmt::format("that is day {:g}, and the last visit is on "
                                                      "day {:g}, so give it in cycles of {:g} days",
                                                      day, last_visit, prediction.forecast.cycle));
  }
  return day;
}

std::string both(const std::string& sentences, const std::string& more) {
  return sentences + (sentences.empty() || more.empty() ? "" : " ") + more;
}

std::string caution_for_all(const SavedModel& model, const ForecastOptions& asked) {
  std::string uncorrected;
  if (asked.corrected && model.first_format) {
    uncorrected =
        "The fit is from nadir 0.1.1, so the forecast is not corrected and may be too high; fit "
        "again.";
  } else if (asked.corrected && !model.correction) {
    uncorrected = "The fit was told to learn no correction, so the forecast may be too high.";
  } else if (asked.corrected && model.correction->too_few_events()) {
    uncorrected = "The fit had too few progressions to check or correct the forecast.";
  }
  return both(model.converged ? "" : "The fit had not converged.", uncorrected);
}

std::string caution_for(const SavedModel& model, const NewPatient& patient,
                        const DrawStore& draws) {
  const auto& visits = patient.patient->visits;
  const auto later = std::ranges::upper_bound(visits, patient.landmark, {}, &Visit::time);
  const auto values = static_cast<double>(later - visits.begin());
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
  const double unseen = patient.landmark - std::prev(later)->time;
  if (unseen > longest_training_gap(model)) {
    return fmt::format("The last value is {:g} days old, longer than any gap in the fit.", unseen);
  }
  return "";
}

/// What the model's values are multiplied by to be in the unit of the new ones.
double lab_factor(const Prediction& prediction) {
  return unit_factor(prediction.model.unit, prediction.cohort.unit).value_or(1);
}

ForecastCurves forecast_curves(const Prediction& prediction, const Patient& patient,
                               double landmark, const DrawStore& draws, const Risk& risk) {
  const CurveSpec& curve = prediction.model.spec.curve;
  EffectDraws effects = spaced_effects(draws, curve, 0, draws_in_a_band);
  const std::size_t m0 = curve.effects.size() - 1;
  const double factor = lab_factor(prediction);
  for (auto& draw : effects) draw.at(m0) *= factor;
  const double until = std::max(landmark + prediction.forecast.horizon, patient.visits.back().time);
  ForecastCurves curves{patient_curve(curve, effects, until), {0}, {0}};
  const std::size_t steps = risk.by_step.size();
  const std::size_t stride = steps / 60 + 1;
  for (std::size_t step = (steps - 1) % stride; step < steps; step += stride) {
    curves.days.push_back(static_cast<double>(step + 1) * prediction.forecast.step());
    curves.risks.push_back(risk.by_step[step]);
  }
  return curves;
}

ResultTable new_forecasts_table(const Prediction& prediction) {
  const auto finite = [](double value) { return std::isfinite(value) ? value : undefined; };
  ResultTable table{.columns = {"patient", "probability", "mcse"}};
  for (const double cycles : prediction.cycles) {
    table.columns.push_back(fmt::format("probability_{:g}", cycles));
  }
  table.columns.insert(table.columns.end(),
                       {"longest_gap", "next_visit_by", "from_day", "from_date", "status", "nadir",
                        "high_from", "converged", "caution"});
  for (std::size_t i = 0; i < prediction.patients.size(); ++i) {
    const Patient& patient = prediction.cohort.patients[i];
    const PatientForecast& made = prediction.patients[i];
    const double high = made.standing.high_line(prediction.forecast.rule);
    std::vector<Datum> row{patient.id, made.risks.back(), as_single(made.mcse)};
    row.insert(row.end(), made.risks.begin(), made.risks.end());
    row.insert(row.end(),
               {made.longest_gap, date_or_blank(patient, made.landmark + made.longest_gap),
                made.landmark, date_or_blank(patient, made.landmark), standing_name(made.standing),
                finite(made.standing.nadir), significant(finite(high)), made.verdict.converged,
                both(made.caution, prediction.caution)});
    table.rows.push_back(std::move(row));
  }
  return table;
}

/// m0 goes back into the lab's unit.
std::vector<Summary> new_effects(const Prediction& prediction) {
  const double factor = lab_factor(prediction);
  std::vector<Summary> rows;
  for (const PatientForecast& made : prediction.patients) {
    rows.insert(rows.end(), made.verdict.summaries.begin(), made.verdict.summaries.end());
    Summary& m0 = rows.back();
    for (double* amount : {&m0.mean, &m0.sd, &m0.q2_5, &m0.q50, &m0.q97_5, &m0.mcse_mean})
      *amount *= factor;
  }
  return rows;
}

/// Before the notes that are there already.
void add_prediction_verdict(Prediction& prediction) {
  constexpr std::size_t most_named = 10;
  Findings& findings = prediction.findings;
  std::vector<std::string> verdict;
  std::size_t failed = 0;
  std::size_t cautions = 0;
  std::size_t progressed = 0;
  for (std::size_t i = 0; i < prediction.patients.size(); ++i) {
    const PatientForecast& made = prediction.patients[i];
    progressed += made.standing.progression ? 1 : 0;
    if (!made.verdict.converged && ++failed <= most_named) {
      findings.shortfalls.push_back(made.verdict.shortfalls.front());
    }
    if (!made.caution.empty() && ++cautions <= most_named) {
      verdict.push_back(prediction.cohort.patients[i].id + ": " + made.caution);
    }
  }
  const std::size_t count = prediction.patients.size();
  verdict.insert(
      verdict.begin(),
      fmt::format("Converged: {} of {}, of marker progression only and for research use.",
                  count - failed, counted(count, "forecast")));
  if (!prediction.caution.empty()) verdict.insert(verdict.begin() + 1, prediction.caution);
  if (cautions > most_named) {
    verdict.push_back(
        fmt::format("forecasts.csv has a caution for {} in all.", counted(cautions, "patient")));
  }
  if (progressed > 0) {
    verdict.push_back(fmt::format("{} had already progressed.", counted(progressed, "patient")));
  }
  findings.verdict.insert(findings.verdict.begin(), verdict.begin(), verdict.end());
  if (failed > 0) {
    findings.shortfalls.push_back(
        fmt::format("forecasts.csv marks the {} that did not converge; check those values, or try "
                    "a longer --warmup.",
                    counted(failed, "forecast")));
  }
  if (!prediction.model.converged) {
    findings.shortfalls.emplace_back(
        "The saved fit had not converged; run it again until it does.");
  }
}

}  // namespace

Predictor::Predictor(const SavedModel& model, const ForecastSettings& forecast,
                     SamplerSettings sampler, double max_mcse, Target target)
    : model_(model),
      forecast_(forecast),
      sampler_(sampler),
      max_mcse_(max_mcse),
      target_(target),
      population_(model.population, target_) {
  sampler_.chains = new_patient_chains;
  // The share is a rule for a cohort's hundreds of effects.
  sampler_.rule.individual_share = 0;
}

void Predictor::run(std::span<const NewPatient> patients, const Design& design, FitKey key,
                    const Done& done, const Context& context) const {
  // Enough independent draws for the error allowed on a risk of one half, and a margin.
  const double first_check = std::clamp(0.4 / (max_mcse_ * max_mcse_), 1600.0, 1e6);
  const std::size_t columns = design.columns.size();
  std::vector<std::shared_ptr<ForecastRule>> rules(patients.size());
  const auto make = [&](std::size_t i) {
    const auto [patient, landmark] = patients[i];
    const auto forecaster = std::make_shared<Forecaster>(
        forecast_, model_.spec, model_.monitoring,
        std::vector<ForecastOrigin>{
            {patient->id, landmark, standing_at(forecast_.rule, *patient, landmark)}});
    rules[i] = std::make_shared<ForecastRule>(forecaster, model_.spec.curve.effect_names(),
                                              sampler_.rule, max_mcse_);
    const auto covariates = std::span(design.values).subspan(i * columns, columns);
    return Fit{.key = key,
               .posterior =
                   new_patient_posterior(model_.spec, population_, {patient, landmark}, covariates),
               .reduction = forecaster,
               .judge = [rule = rules[i]](const DrawStore& store) { return rule->judge(store); },
               .first_check = static_cast<std::size_t>(first_check)};
  };
  const auto finish = [&](std::size_t i, const FitResult& fit) {
    done(i, fit, rules[i]->risks(*fit.draws).front());
    rules[i].reset();
  };
  run_batch({patients.size(), make, finish}, sampler_, target_, context);
}

Prediction predict(SavedModel model, const Dataset& data, const PredictOptions& options,
                   const Context& context) {
  context.begin();
  Prediction prediction{.model = std::move(model),
                        .cohort = data.cohort,
                        .cycles = reported_cycles(options.cycles, options.forecast.horizon_cycles),
                        .risk_limit = options.risk_limit};
  const SavedModel& saved = prediction.model;
  read_as_fitted(saved, prediction.cohort);
  settle_units(prediction);
  ForecastOptions asked = options.forecast;
  asked.rule = asked.rule.for_marker(saved.marker.empty() ? prediction.cohort.marker : saved.marker,
                                     saved.unit);
  const ForecastSettings& forecast = prediction.forecast = asked.in_unit(prediction.cohort.unit);
  const std::optional<double> landmark = given_landmark(prediction, options.landmark_cycles);

  Cohort as_fitted = prediction.cohort;
  if (!saved.unit.empty()) convert_unit(as_fitted, saved.unit);
  std::vector<NewPatient> patients;
  for (const Patient& patient : as_fitted.patients) {
    patients.push_back({&patient, landmark.value_or(patient.last_day())});
  }
  prediction.patients.resize(patients.size());
  const Design design = design_of_new_patients(prediction, data, landmark);
  ForecastSettings wanted = asked.in_unit(saved.unit);
  wanted.crossing = true;
  const Correction correction = correction_to_use(saved, asked, wanted.rule);
  prediction.correction_weight = correction.weight;
  prediction.caution = caution_for_all(saved, asked);
  const Predictor predictor(saved, correction.curve_forecast(wanted), options.sampler,
                            options.max_mcse, choose_target(context.device, options.sampler, 0));

  std::mutex mutex;
  double finished = 0;
  const auto keep = [&](std::size_t i, const FitResult& fit, const Risk& curve) {
    const Risk risk = correction.apply(curve, wanted, *patients[i].patient, patients[i].landmark);
    const Patient& patient = prediction.cohort.patients[i];
    PatientForecast& made = prediction.patients[i];
    made.landmark = patients[i].landmark;
    made.standing = standing_at(forecast.rule, patient, made.landmark);
    for (const double cycles : prediction.cycles) {
      made.risks.push_back(risk_within(risk, forecast, cycles * forecast.cycle));
    }
    made.mcse = risk.mcse;
    made.longest_gap = safe_gap(risk, made.standing, forecast, prediction.risk_limit);
    made.verdict = fit.verdict;
    made.caution = both(caution_for(saved, patients[i], *fit.draws), made.caution);
    if (i < options.pages)
      made.curves = forecast_curves(prediction, patient, made.landmark, *fit.draws, risk);
    if (i == 0) add_sampler_facts(prediction.findings, fit.backend, fit.sampler);
    const std::scoped_lock lock(mutex);
    context.progress("Forecasting", ++finished / static_cast<double>(patients.size()));
  };
  context.progress("Forecasting", 0);
  predictor.run(patients, design, {}, keep, context);

  prediction.forecasts = new_forecasts_table(prediction);
  prediction.summary = new_effects(prediction);
  add_prediction_verdict(prediction);
  prediction.findings.left_out = prediction.cohort.left_out;
  prediction.findings.facts["correction_weight"] = correction.weight;
  prediction.findings.facts["unit"] = prediction.cohort.unit;
  return prediction;
}

std::string standing_name(const Standing& standing) {
  if (standing.progression) return "progressed";
  return standing.high_values > 0 ? "high-unconfirmed" : "at-risk";
}

}  // namespace nadir
