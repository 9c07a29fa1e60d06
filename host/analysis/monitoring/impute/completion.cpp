#include "host/analysis/monitoring/impute/completion.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/statistics.hpp"

namespace nadir::monitoring {
namespace {

std::vector<MaskedValue> mask_values(const Grid& grid, Series& values, const Options& options) {
  Random random(options.seed, {masking_stream});
  std::vector<MaskedValue> masked;
  for (std::size_t patient = 0; patient < grid.patients(); ++patient) {
    for (std::size_t slot = grid.first[patient] + 1; slot + 1 < grid.length(patient); ++slot) {
      double& value = values[grid.cell(patient, slot)];
      if (std::isnan(value) || random.uniform() >= options.masked_share) continue;
      masked.push_back({.patient = patient, .slot = slot, .known = value});
      value = undefined;
    }
  }
  return masked;
}

void add_simple_fills(MaskedValue& masked, const double* here) {
  std::ptrdiff_t back = 1;
  std::ptrdiff_t ahead = 1;
  while (std::isnan(here[-back])) ++back;
  while (std::isnan(here[ahead])) ++ahead;
  masked.last_value = here[-back];
  masked.interpolated = std::lerp(here[-back], here[ahead],
                                  static_cast<double>(back) / static_cast<double>(back + ahead));
}

std::vector<MaskedValue> check_by_masking(Standardised data, const Options& options,
                                          const Context& context) {
  auto masked = mask_values(data.records.grid, data.observed, options);
  if (masked.empty()) return masked;
  const auto imputations = impute_two_sided(data, options, masking_stream, context);
  // A value has no variance within an imputation, so Rubin's degrees of freedom are m - 1.
  const auto degrees = static_cast<double>(imputations.size() - 1);
  const double reach =
      degrees > 0 ? student_t_quantile((1 + options.level) / 2, degrees) : undefined;
  for (MaskedValue& one : masked) {
    const std::size_t cell = data.records.grid.cell(one.patient, one.slot);
    const Pooled pooled = rubin(values_at(imputations, cell), 0);
    one.imputed = pooled.estimate;
    one.lower = pooled.estimate - reach * std::sqrt(pooled.total);
    one.upper = pooled.estimate + reach * std::sqrt(pooled.total);
    add_simple_fills(one, &data.observed[cell]);
  }
  return masked;
}

ResultTable masked_table(const std::vector<MaskedValue>& masked) {
  ResultTable table{.columns = {"method", "rmse", "se", "n", "bias", "coverage"},
                    .title = "Error on masked known values"};
  for (const auto& [name, fill] : {std::pair{"imputation", &MaskedValue::imputed},
                                   {"interpolation", &MaskedValue::interpolated},
                                   {"last-value", &MaskedValue::last_value}}) {
    if (masked.empty()) break;
    ClusteredMean squared;
    ClusteredMean bias;
    ClusteredMean covered;
    for (const MaskedValue& one : masked) {
      const double error = one.*fill - one.known;
      squared.add(one.patient, error * error);
      bias.add(one.patient, error);
      if (fill != &MaskedValue::imputed || std::isnan(one.lower)) continue;
      covered.add(one.patient, one.lower <= one.known && one.known <= one.upper ? 1 : 0);
    }
    const RootMeanSquare error = pooled_rmse({squared});
    table.rows.push_back({name, error.rmse, error.se, error.rows, bias.mean(), covered.mean()});
  }
  return table;
}

/// `too_few` is why no value was masked, if the rest were too few to learn from.
void describe_masking(Completion& completion, const std::string& too_few) {
  completion.masked_errors = masked_table(completion.masked);
  const auto& rows = completion.masked_errors.rows;
  completion.findings.verdict.push_back(
      rows.empty() ? "Not checked on masked values, as none could be spared. " + too_few
                   : fmt::format("On {}, the mean imputation had an RMSE of {} (interpolation {}, "
                                 "last value {}), and {} intervals covered {}.",
                                 counted(completion.masked.size(), "masked known value"),
                                 readable(rows[0][1]), readable(rows[1][1]), readable(rows[2][1]),
                                 percent(completion.options.level),
                                 percent(std::get<double>(rows[0][5].value))));
}

void describe_regressions(Completion& completion) {
  ResultTable table{.columns = {"time", "own_rows", "rows", "pooled"},
                    .title = "Rows of each regression",
                    .caption = "A grid time with too few results of its own pools its neighbours."};
  std::size_t pooled = 0;
  for (const LocalFit& fit : completion.imputations.front().fits) {
    if (fit.sweep > 0) break;
    table.rows.push_back(
        {completion.records.grid.day(fit.slot), fit.observed, fit.rows, fit.rows > fit.observed});
    pooled += fit.rows > fit.observed ? 1 : 0;
  }
  if (pooled > 0) {
    completion.findings.verdict.push_back(
        fmt::format("Too few observed patients at {}, so neighbours were pooled: see grid.csv.",
                    counted(pooled, "grid time")));
  }
  completion.regression_rows = std::move(table);
}

std::vector<std::vector<double>> adherence_windows(const Records& records, double days) {
  std::vector<std::vector<double>> windows(records.supplies.size());
  for (std::size_t patient = 0; patient < windows.size(); ++patient) {
    const double end = records.last_day(patient);
    for (int window = 0; window * days < end; ++window) {
      const double from = window * days;
      windows[patient].push_back(records.supplies[patient].cma9(from, from + days, end));
    }
  }
  return windows;
}

}  // namespace

Completion complete_records(Records incomplete, const Options& options, const Context& context) {
  context.begin();
  context.progress("Imputing", 0);
  Completion completion{std::move(incomplete), options};
  const Records& records = completion.records;
  const auto data = Standardised::learn(records, records.grid.everyone(), options);
  completion.standardiser = data.standardiser;
  completion.observed = data.observed;
  completion.terms = term_names(data.design, options.imputation);
  completion.imputations = impute_two_sided(data, options, imputation_stream, context);
  context.progress("Imputing", 0.5);
  std::string too_few;
  try {
    completion.masked = check_by_masking(data, options, context);
  } catch (const InputError& error) {
    too_few = error.what();
  }
  completion.adherence = adherence_windows(records, options.inputs.adherence_window);
  describe_masking(completion, too_few);
  describe_records(records, data.standardiser, data.encoding, completion.findings);
  describe_regressions(completion);
  context.progress("Imputing", 1);
  return completion;
}

}  // namespace nadir::monitoring
