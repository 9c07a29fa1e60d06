#include "host/analysis/monitoring/forecast/saved_forecaster.hpp"

#include <fmt/core.h>

namespace nadir::monitoring {
namespace {

/// Apart from the random numbers of every fold.
constexpr std::uint32_t whole_cohort = 1'000'000;

}  // namespace

SavedForecaster SavedForecaster::learn(const Records& records, Options options, Model model,
                                       const Context& context) {
  options.order = Order::split_first;
  options.origins = options.targets = Cells::observed;
  options.inputs.adherence_until = AdherenceUntil::forecast;
  options.models = {model};
  options.input_sets.resize(1);
  const Patients everyone = records.grid.everyone();
  const Adherence adherence = adherence_of(records, options.inputs);
  auto [data, imputers] = prepare(records, adherence, everyone, options, whole_cohort, context);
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
          .forecaster = std::move(train(data, everyone, options, whole_cohort, context).front())};
}

std::string SavedForecaster::threshold_text() const {
  const std::string& shown = threshold_format.empty() ? unit : threshold_format;
  return fmt::format("{}{}{}", threshold, shown.empty() || shown == "%" ? "" : " ", shown);
}

}  // namespace nadir::monitoring
