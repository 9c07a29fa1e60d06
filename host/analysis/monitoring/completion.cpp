#include "host/analysis/monitoring/completion.hpp"

#include <cmath>

#include "host/core/errors.hpp"
#include "host/core/parallel.hpp"
#include "host/core/statistics.hpp"

namespace nadir::monitoring {
namespace {

std::vector<Imputation> impute_all(const Incomplete& data, const Options& options, Stream stream) {
  std::vector<Imputation> imputations(options.imputation.imputations);
  parallel_for(imputations.size(), [&](std::size_t index) {
    imputations[index] =
        impute_two_sided(data, options.imputation,
                         Random(options.seed, {stream, 0, static_cast<std::uint32_t>(index)}));
  });
  return imputations;
}

std::vector<MaskedValue> mask_values(const Grid& grid, Series& values, const Options& options) {
  Random random(options.seed, {masking_stream});
  std::vector<MaskedValue> masked;
  for (std::size_t patient = 0; patient < grid.patients(); ++patient) {
    for (std::size_t slot = grid.first[patient] + 1; slot + 1 < grid.length(patient); ++slot) {
      double& value = values[grid.starts[patient] + slot];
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

std::vector<MaskedValue> check_by_masking(const Incomplete& data, const Options& options) {
  Series values = data.values;
  auto masked = mask_values(data.grid, values, options);
  if (masked.empty()) return masked;
  const auto imputations =
      impute_all({data.cohort, data.grid, values, data.design}, options, masking_stream);
  // A value has no variance within an imputation, so Rubin's degrees of freedom are m - 1.
  const auto degrees = static_cast<double>(imputations.size() - 1);
  const double reach =
      degrees > 0 ? student_t_quantile((1 + options.level) / 2, degrees) : undefined;
  std::vector<double> draws(imputations.size());
  for (MaskedValue& one : masked) {
    const std::size_t cell = data.grid.starts[one.patient] + one.slot;
    for (std::size_t index = 0; index < draws.size(); ++index) {
      draws[index] = imputations[index].values[cell];
    }
    const Pooled pooled = rubin(draws, 0);
    one.imputed = pooled.estimate;
    one.lower = pooled.estimate - reach * std::sqrt(pooled.total);
    one.upper = pooled.estimate + reach * std::sqrt(pooled.total);
    add_simple_fills(one, &values[cell]);
  }
  return masked;
}

}  // namespace

Completion complete_records(const Records& records, const Options& options) {
  const Patients everyone = records.grid.everyone();
  Completion completion{Standardiser::learn(records, everyone, options),
                        Encoding::learn(records.covariates, everyone)};
  completion.observed = completion.standardiser.standardised(records.grid);
  const Design design = completion.encoding.apply(records.covariates, everyone);
  const Incomplete data{records.cohort, records.grid, completion.observed, design};
  completion.terms = term_names(design, options.imputation);
  completion.imputations = impute_all(data, options, imputation_stream);
  try {
    completion.masked = check_by_masking(data, options);
  } catch (const InputError& too_few) {
    completion.unchecked = too_few.what();
  }
  return completion;
}

}  // namespace nadir::monitoring
