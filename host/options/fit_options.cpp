#include "host/options/fit_options.hpp"

#include <cmath>

#include "host/options/forecast_options.hpp"
#include "host/options/input_options.hpp"
#include "host/options/model_options.hpp"
#include "host/options/sampler_options.hpp"

namespace nadir {
namespace {

double read_lab_landmark(const Settings& settings) {
  if (settings.given("relapse.lab_landmark") && settings.texts("covariates.series").empty()) {
    settings.refuse("relapse.lab_landmark",
                    "it cuts only the summaries of --lab-series, and a fit uses every value of the "
                    "marker, so leave it out");
  }
  return settings.number_or_auto("relapse.lab_landmark", not_negative).value_or(INFINITY) *
         settings.number("relapse.cycle", positive);
}

}  // namespace

ShownPatients read_shown_patients(const Settings& settings) {
  return {settings.texts("report.show"),
          static_cast<std::size_t>(settings.integer("report.patients"))};
}

FitOptions read_fit_options(const Settings& settings, CurveKind curve) {
  return {
      .model = read_model_options(settings, curve),
      .sampler = read_sampler_settings(settings),
      .covariates = read_covariate_options(settings),
      .lab_landmark = read_lab_landmark(settings),
      .log_likelihood = settings.flag("curve.log_likelihood") ? Pointwise::record : Pointwise::omit,
      .rule = read_rule_options(settings),
      .rule_settings = given_rule_settings(settings),
      .shown = read_shown_patients(settings),
      .band_draws = static_cast<std::size_t>(settings.integer("report.draws", {1})),
      .simulations = static_cast<std::size_t>(settings.integer("report.simulations"))};
}

}  // namespace nadir
