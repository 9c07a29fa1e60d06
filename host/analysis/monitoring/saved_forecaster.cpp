#include "host/analysis/monitoring/saved_forecaster.hpp"

#include <fmt/core.h>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/units.hpp"

namespace nadir::monitoring {
namespace {

/// Apart from the random numbers of every fold.
constexpr std::uint32_t whole_cohort = 1'000'000;

}  // namespace

SavedForecaster SavedForecaster::learn(const Records& records, Options options, Model model) {
  options.order = Order::split_first;
  options.origins = options.targets = Cells::observed;
  options.inputs.adherence_until = AdherenceUntil::forecast;
  options.models = {model};
  options.input_sets.resize(1);
  const Patients everyone = records.grid.everyone();
  const Adherence adherence = adherence_of(records, options.inputs);
  auto [data, imputers] = prepare(records, adherence, everyone, options, whole_cohort);
  return {.marker = records.cohort.marker,
          .unit = records.cohort.unit,
          .step = records.grid.step,
          .days_per_time = records.cohort.days_per_time,
          .patients = everyone.size(),
          .uses_adherence = !adherence.empty(),
          .seed = options.seed,
          .level = options.level,
          .threshold = options.threshold,
          .threshold_format = options.threshold_format,
          .standardiser = data.standardiser,
          .encoding = data.encoding,
          .imputers = std::move(imputers),
          .forecaster = std::move(train(data, everyone, options, whole_cohort).front())};
}

void SavedForecaster::adapt_to(const Cohort& cohort, const Settings& settings) {
  if (!marker.empty() && !cohort.marker.empty() && !same_word(marker, cohort.marker)) {
    throw InputError(fmt::format("{} holds {}, but the forecaster was trained on {}.", cohort.file,
                                 cohort.marker, marker));
  }
  if (!unit.empty()) {
    const auto factor = cohort.unit.empty() ? std::nullopt : unit_factor(unit, cohort.unit);
    if (!factor) {
      throw InputError(fmt::format(
          "{}: the forecaster was trained on values in {}; give --unit, as that or one that "
          "converts to it.",
          cohort.file, unit));
    }
    standardiser.rescale(*factor);
    threshold = convert_value(threshold, *factor);
  }
  unit = cohort.unit;
  const bool logarithmic = standardiser.scale == Scale::log10;
  if (settings.given("monitoring.threshold")) {
    threshold = settings.number("monitoring.threshold", logarithmic ? positive : Bounds{});
  }
  if (const double limit = settings.number("input.detection_limit"); logarithmic && limit > 0) {
    for (ReportFormat& format : standardiser.formats) format.limit = limit;
  }
  if (settings.given("monitoring.threshold_format")) {
    threshold_format = settings.text("monitoring.threshold_format");
  }
  if (settings.given("monitoring.level")) level = settings.number("monitoring.level", {0.5, 0.999});
}

SavedForecaster::Prediction SavedForecaster::predict(const Records& records) const {
  if (uses_adherence == records.supplies.empty()) {
    throw InputError(
        uses_adherence ? "The forecaster uses adherence; give these patients' --dispensings."
                       : "The forecaster was trained without adherence; leave out --dispensings.");
  }
  check_scale(records.cohort, standardiser.scale);
  const Grid& grid = records.grid;
  const Adherence adherence = adherence_of(records, forecaster.input_options);
  Prepared data{records, adherence, standardiser.for_formats(records.formats), encoding};
  data.observed = data.standardiser.standardised(grid);
  data.design = encoding.apply(records.covariates, grid.everyone());
  fill_from_past(data, imputers, seed);

  Prediction prediction{data.standardiser, {}, {}};
  std::vector<Origin> origins;
  for (std::uint32_t patient = 0; patient < grid.patients(); ++patient) {
    const Origin origin{patient, static_cast<std::uint32_t>(grid.length(patient) - 1)};
    if (grid.length(patient) > 0 && last_known(grid, origin, forecaster.inputs) >= 0) {
      origins.push_back(origin);
    } else {
      prediction.left_out.push_back({records.cohort.file, 0, records.cohort.patients[patient].id,
                                     "no result that the forecaster's inputs can use"});
    }
  }
  const Question question(level, standardiser.threshold(threshold, threshold_format));
  const MemberForecasts members = std::move(forecaster.forecast(data, origins).front());
  for (std::size_t row = 0; row < origins.size(); ++row) {
    const auto at = [&](std::size_t horizon) {
      return ReportedForecast(
          data, origins[row],
          forecaster.errors.front()[horizon].pool(members.at(horizon, row), question));
    };
    prediction.forecasts.push_back({at(0), at(1)});
  }
  return prediction;
}

}  // namespace nadir::monitoring
