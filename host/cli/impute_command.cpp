// `nadir impute`: complete irregular records by local multiple imputation.
#include "host/analysis/monitoring/outputs.hpp"
#include "host/cli/input_flags.hpp"
#include "host/cli/monitoring_flags.hpp"
#include "host/cli/open_result.hpp"

namespace nadir {
namespace {

ExitStatus impute_records(const Invocation& invocation) {
  const monitoring::Options options(invocation.settings);
  Result result =
      open_result(invocation, {"imputed.csv", "coefficients.csv", "grid.csv", "masked.csv"});
  write_imputation(monitoring::load_records(invocation.arguments[0], invocation.settings), options,
                   result);
  return result.finish();
}

const Registration impute_registration(
    {.name = "impute",
     .arguments = {"DATA"},
     .summary = "Align irregular results to a grid and impute the gaps",
     .example = "nadir impute cohort/measurements.csv --patients cohort/patients.csv "
                "--covariates age,sex --out completed",
     .flags = {output_flags(),
               patient_flags(),
               grid_flags(),
               record_flags(),
               {{"--method", "impute.method", "NAME", "normal, or pmm: predictive mean matching"},
                {"--sweeps", "impute.sweeps", "N", "Passes over the grid times"}},
               input_flags()},
     .run = impute_records});

}  // namespace
}  // namespace nadir
