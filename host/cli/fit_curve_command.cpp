// `nadir fit biexponential|stein-fojo DATA`
#include "host/analysis/fit/fit_report.hpp"
#include "host/cli/input_flags.hpp"
#include "host/cli/open_result.hpp"
#include "host/cli/relapse_flags.hpp"
#include "host/data/encoding.hpp"
#include "host/data/load_cohort.hpp"
#include "host/engine/batch.hpp"
#include "host/io/draw_file.hpp"
#include "host/models/choose_target.hpp"
#include "host/models/curve_posterior.hpp"
#include "host/models/saved_model.hpp"
#include "host/options/model_options.hpp"
#include "host/options/sampler_options.hpp"
#include "host/report/progress.hpp"

namespace nadir {
namespace {

/// A thousand patients' R-hats all settle only with about this many draws.
constexpr std::size_t first_check_of_fit = 4000;

ExitStatus fit_curve(const Invocation& invocation) {
  const Settings& settings = invocation.settings;
  const SamplerSettings sampler = read_sampler_settings(settings);
  if (settings.given("relapse.lab_landmark") && settings.texts("covariates.series").empty()) {
    settings.refuse("relapse.lab_landmark",
                    "it cuts only the summaries of --lab-series, and a fit uses every value of the "
                    "marker, so leave it out");
  }
  Result result = open_result(invocation, {"draws.nc", "summary.csv", "model.nc"});

  Cohort cohort = load_cohort(invocation.arguments[0], settings);
  const ModelOptions model = read_model_options(settings, curve_named(invocation.model));
  prepare_for_curve(cohort, model);
  result.add_cohort(cohort);

  const Covariates covariates(cohort, settings);
  const CovariateValues values = covariates.at(lab_landmark(settings));
  const Encoding encoding = Encoding::learn(values);
  result.add_sources(covariates.sources());
  result.leave_out(covariates.left_out());

  CurveFit fit = whole_cohort_fit(cohort, model);
  if (settings.flag("curve.log_likelihood")) fit.log_likelihood = Pointwise::record;
  fit.design = encoding.apply(values);
  const CurveFitReport report(settings, cohort);

  const auto draws = std::make_shared<DrawFile>(result.file("draws.nc"));
  const FitResult sampled = [&] {
    return run_fit(
        {.posterior = curve_posterior(fit), .store = draws, .first_check = first_check_of_fit},
        sampler, choose_target(invocation.context.device, sampler, 1), invocation.context);
  }();

  write_model_file(result.file("model.nc"), fit.model, cohort, encoding, sampled, settings);
  draws->flush_during([&] { report.add_to(result, fit, sampled); });
  draws->close(cohort);
  result.add_findings(covariates.notes());
  result.add_findings(encoding.notes());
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
     .run = fit_curve});

}  // namespace
}  // namespace nadir
