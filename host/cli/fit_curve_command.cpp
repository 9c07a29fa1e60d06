// `nadir fit biexponential|stein-fojo DATA`
#include "host/cli/open_result.hpp"
#include "host/cli/relapse_flags.hpp"
#include "host/options/fit_options.hpp"
#include "host/options/input_options.hpp"
#include "host/report/fit/fit_report.hpp"

namespace nadir {
namespace {

ExitStatus run_fit_curve(const Invocation& invocation) {
  const FitOptions options = read_fit_options(invocation.settings, curve_named(invocation.model));
  Result result = open_result(invocation, {"draws.nc", "summary.csv", "model.nc"});
  const Dataset data =
      load_dataset(invocation.arguments[0], read_input_options(invocation.settings));
  present(fit_curve(data, options, result.with_draw_files(invocation.context)), result);
  return result.finish();
}

const Registration fit_curve_registration(
    {.name = "fit",
     .models = curve_names(),
     .arguments = {"DATA"},
     .summary = "Sample a model's posterior",
     .example = "nadir fit biexponential cohort/measurements.csv --out fit",
     .flags = {output_flags(),
               input_flags(),
               patient_flags(),
               covariate_flags(),
               curve_flags(),
               sampler_flags(),
               rule_flags(),
               {{"--landmark", "relapse.lab_landmark", "CYCLES",
                 "Summarise lab series up to here, as predict needs"},
                {"--show", "report.show", "ID,ID,...", "The patients whose fits the report draws"},
                {"--log-likelihood", "curve.log_likelihood", "",
                 "Also save each patient's log-likelihood"}}},
     .run = run_fit_curve});

}  // namespace
}  // namespace nadir
