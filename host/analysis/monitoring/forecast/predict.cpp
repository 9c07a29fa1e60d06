#include "host/analysis/monitoring/forecast/predict.hpp"

#include <fmt/core.h>

#include "host/analysis/monitoring/describe.hpp"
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

void forecast_new_patients(const SavedForecaster& saved, const Records& records,
                           Prediction& prediction) {
  if (saved.uses_adherence == records.supplies.empty()) {
    throw InputError(
        saved.uses_adherence
            ? "The forecaster uses adherence; give these patients' --dispensings."
            : "The forecaster was trained without adherence; leave out --dispensings.");
  }
  check_scale(records.cohort, saved.standardiser.scale);
  const Grid& grid = records.grid;
  const Adherence adherence = adherence_of(records, saved.forecaster.input_options);
  Prepared data{records, adherence, saved.standardiser.for_formats(records.formats),
                saved.encoding};
  data.observed = data.standardiser.standardised(grid);
  data.design = saved.encoding.apply(records.covariates, grid.everyone());
  fill_from_past(data, saved.imputers, saved.seed);

  prediction.standardiser = data.standardiser;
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
  const MemberForecasts members = std::move(saved.forecaster.forecast(data, origins).front());
  for (std::size_t row = 0; row < origins.size(); ++row) {
    const auto at = [&](std::size_t horizon) {
      return ReportedForecast(
          data, origins[row],
          saved.forecaster.errors.front()[horizon].pool(members.at(horizon, row), question));
    };
    prediction.forecasts.push_back({at(0), at(1)});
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
                            patient.start_date ? iso_date(*patient.start_date + day) : "",
                            records.grid.forecast_day(index, slot),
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

Prediction predict_records(SavedForecaster saved, Records records) {
  Prediction prediction;
  forecast_new_patients(saved, records, prediction);
  prediction.table = prediction_table(records, saved, prediction.forecasts);
  Findings& findings = prediction.findings;
  findings.verdict.push_back(fmt::format(
      "Forecast {} one and two steps ahead, with {} intervals and the chance of a result above {}.",
      counted(prediction.forecasts.size(), "patient"), percent(saved.level),
      saved.threshold_text()));
  describe_records(records, prediction.standardiser, {}, findings);
  note_long_records(records.grid, saved, findings);
  findings.facts.insert({{"threshold", saved.threshold}, {"level", saved.level}});
  prediction.records = std::move(records);
  prediction.saved = std::move(saved);
  return prediction;
}

Prediction predict(SavedForecaster saved, const MonitoredDataset& data,
                   const PredictOptions& options, const Context& context) {
  context.begin();
  Records records = make_new_records(data, options.records, saved.step, saved.encoding);
  take_on_unit(saved, records.cohort);
  saved.threshold = options.threshold.value_or(saved.threshold);
  saved.threshold_format = options.threshold_format.value_or(saved.threshold_format);
  saved.level = options.level.value_or(saved.level);
  const double limit = data.data.input.detection_limit;
  if (saved.standardiser.scale == Scale::log10 && limit > 0) {
    for (ReportFormat& format : saved.standardiser.formats) format.limit = limit;
  }
  context.progress("Forecasting", 0);
  Prediction prediction = predict_records(std::move(saved), std::move(records));
  prediction.pages = options.pages;
  context.progress("Forecasting", 1);
  return prediction;
}

}  // namespace nadir::monitoring
