#include "host/analysis/monitoring/forecast/predict.hpp"

#include <fmt/core.h>

#include <utility>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/units.hpp"

namespace nadir::monitoring {
namespace {

void take_on_unit(SavedForecaster& saved, const Cohort& cohort) {
  if (!saved.marker.empty() && !cohort.marker.empty() && !same_word(saved.marker, cohort.marker)) {
    throw InputError(fmt::format("{} holds {}, but the forecaster was trained on {}.", cohort.file,
                                 cohort.marker, saved.marker));
  }
  if (!saved.unit.empty()) {
    const auto factor = cohort.unit.empty() ? std::nullopt : unit_factor(saved.unit, cohort.unit);
    if (!factor) {
      throw InputError(fmt::format(
          "{}: the forecaster was trained on values in {}; give --unit, as that or one that "
          "converts to it.",
          cohort.file, saved.unit));
    }
    saved.standardiser.rescale(*factor);
    saved.threshold = convert_value(saved.threshold, *factor);
  }
  saved.unit = cohort.unit;
}

void forecast_new_patients(Prediction& prediction) {
  const SavedForecaster& saved = prediction.saved;
  const Records& records = prediction.records;
  if (saved.uses_adherence == records.supplies.empty()) {
    throw InputError(
        saved.uses_adherence
            ? "The forecaster uses adherence; give these patients' --dispensings."
            : "The forecaster was trained without adherence; leave out --dispensings.");
  }
  check_scale(records.cohort, saved.standardiser.scale);
  const Grid& grid = records.grid;
  prediction.standardiser = saved.standardiser.for_formats(records.formats);
  Prepared data{{records, prediction.standardiser, saved.encoding},
                adherence_of(records, saved.forecaster.input_options),
                saved.imputers};
  fill_from_past(data, saved.seed);
  describe_records(records, data.standardiser, {}, prediction.findings);

  std::vector<Origin> origins;
  for (std::uint32_t patient = 0; patient < grid.patients(); ++patient) {
    const Origin origin{patient, static_cast<std::uint32_t>(grid.length(patient) - 1)};
    if (grid.length(patient) > 0 && last_known(grid, origin, saved.forecaster.inputs) >= 0) {
      origins.push_back(origin);
    } else {
      prediction.findings.left_out.push_back({records.cohort.file, 0,
                                              records.cohort.patients[patient].id,
                                              "no result that the forecaster's inputs can use"});
    }
  }
  const Question question(saved.level,
                          saved.standardiser.threshold(saved.threshold, saved.threshold_format));
  const auto ahead = saved.forecaster.forecast(data, origins, question);
  for (std::size_t row = 0; row < origins.size(); ++row) {
    prediction.forecasts.push_back({ahead[0].forecasts[row], ahead[1].forecasts[row]});
  }
}

ResultTable prediction_table(const Records& records, const SavedForecaster& saved,
                             const std::vector<NextTwo>& forecasts) {
  ResultTable table{.columns = {"patient", "horizon", "time", "forecast", "lower", "upper",
                                "probability", "date", "forecast_time", "model"}};
  for (const NextTwo& next : forecasts) {
    const auto [index, slot] = next[0].origin;
    const Patient& patient = records.cohort.patients[index];
    for (std::size_t horizon = 0; horizon < horizons; ++horizon) {
      const double day = records.grid.day(slot + horizon + 1);
      const auto [value, lower, upper, probability] = next[horizon].in_units;
      table.rows.push_back({patient.id, horizon + 1, day, value, lower, upper, probability,
                            date_or_blank(patient, day), records.grid.forecast_day(index, slot),
                            name_of(saved.forecaster.models.front())});
    }
  }
  return table;
}

void note_long_records(const Grid& grid, const SavedForecaster& saved, Findings& findings) {
  const std::size_t trained = saved.imputers.front().regressions.size();
  std::size_t longer = 0;
  for (std::size_t patient = 0; patient < grid.patients(); ++patient) {
    longer += grid.length(patient) >= trained ? 1 : 0;
  }
  if (longer == 0) return;
  findings.verdict.push_back(
      fmt::format("The forecasts of {} lie past day {}, where the training records end.",
                  counted(longer, "patient"), readable(grid.day(trained - 1))));
}

}  // namespace

Prediction predict_records(SavedForecaster forecaster, Records records) {
  Prediction prediction{std::move(records), std::move(forecaster)};
  const SavedForecaster& saved = prediction.saved;
  forecast_new_patients(prediction);
  prediction.table = prediction_table(prediction.records, saved, prediction.forecasts);
  Findings& findings = prediction.findings;
  findings.verdict.insert(findings.verdict.begin(),
                          fmt::format("Forecast {} one and two steps ahead, with {} intervals and "
                                      "the chance of a result above {}.",
                                      counted(prediction.forecasts.size(), "patient"),
                                      percent(saved.level), saved.threshold_text()));
  note_long_records(prediction.records.grid, saved, findings);
  findings.facts.insert({{"threshold", saved.threshold}, {"level", saved.level}});
  return prediction;
}

Prediction predict(SavedForecaster saved, MonitoredDataset data, const PredictOptions& options,
                   const Context& context) {
  context.begin();
  const double limit = data.data.input.detection_limit;
  Records records =
      make_new_records(std::exchange(data, {}), options.records, saved.step, saved.encoding);
  take_on_unit(saved, records.cohort);
  saved.threshold = options.threshold.value_or(saved.threshold);
  saved.threshold_format = options.threshold_format.value_or(saved.threshold_format);
  saved.level = options.level.value_or(saved.level);
  if (saved.standardiser.scale == Scale::log10 && limit > 0) {
    for (ReportFormat& format : saved.standardiser.formats) format.limit = limit;
  }
  context.progress("Forecasting", 0);
  Prediction prediction = predict_records(std::move(saved), std::move(records));
  context.progress("Forecasting", 1);
  return prediction;
}

}  // namespace nadir::monitoring
