#include "host/analysis/ou/ou_study.hpp"

#include <algorithm>
#include <optional>

#include "host/analysis/ou/ou_figures.hpp"
#include "host/analysis/sampled_fit.hpp"
#include "host/analysis/shown_patients.hpp"
#include "host/data/load_cohort.hpp"
#include "host/diagnostics/pooled_draws.hpp"
#include "host/engine/batch.hpp"
#include "host/io/draw_file.hpp"
#include "host/io/ou_files.hpp"
#include "host/models/choose_target.hpp"
#include "host/models/ou/ou_posterior.hpp"
#include "host/options/fit_options.hpp"
#include "host/options/ou_options.hpp"
#include "host/options/sampler_options.hpp"
#include "host/report/fit_output.hpp"
#include "host/report/progress.hpp"

namespace nadir {
namespace {

std::optional<Cohort> load_companion_marker(const std::filesystem::path& data, Settings settings) {
  const std::string marker = settings.text("ou.companion");
  if (marker.empty()) return {};
  settings.set({"input.marker", marker, "--companion"});
  settings.set({"input.unit", ""});
  return load_cohort(data, settings);
}

/// The shared parameters alone, for those who may not see any patient's data.
void write_ou_population(const std::filesystem::path& path, const DrawStore& store,
                         const OuStudy& study) {
  NetcdfWriter file(path, "nadir ou model", 1);
  file.attribute("/", "model", ou_names()[study.model.kind == OuKind::latent ? 1 : 0]);
  file.attribute("/", "unit", study.unit);
  file.dimension("group", study.cohort.groups);
  const std::size_t kept = std::min<std::size_t>(store.chains() * store.draws(), 2000);
  file.dimension("sample", kept);
  for (const Variable& variable : store.layout().variables) {
    if (variable.role != Role::shared || variable.name == "mu") continue;
    std::vector<float> draws;
    for (std::size_t element = 0; element < variable.size(); ++element) {
      const auto some = spaced_draws(store, store.layout().column(variable.name) + element, kept);
      draws.insert(draws.end(), some.begin(), some.end());
    }
    file.write(
        variable.name,
        variable.dimension.empty() ? DimensionNames{"sample"} : DimensionNames{"group", "sample"},
        draws);
  }
  file.close();
}

/// The ends of an interval need far more draws than convergence does.
/// A large cohort takes fewer, so that its file of draws stays small.
std::size_t first_ou_check(const OuCohort& cohort, const Settings& settings) {
  constexpr std::size_t most_levels = 2'000'000;
  if (const auto given = settings.integer_or_auto("ou.first_check", {1})) return *given;
  return std::clamp<std::size_t>(most_levels / cohort.series.size(), 2'000, 20'000);
}

void suit_ou_scale(OuModel& model, const OuCohort& cohort, const Settings& settings) {
  std::vector<double> values;
  for (const OuSeries& series : cohort.series) {
    values.insert(values.end(), series.values.begin(), series.values.end());
  }
  const double centre = mean(values);
  const double spread = standard_deviation(values);
  if (std::hypot(centre, spread) <= settings.number("ou.largest_plain", positive) &&
      spread >= settings.number("ou.smallest_plain", not_negative)) {
    return;
  }
  const auto [least, most] = std::minmax_element(values.begin(), values.end());
  model.origin = settings.number_or_auto("ou.origin").value_or(centre);
  model.unit = settings.number_or_auto("ou.unit", positive).value_or(*least < *most ? spread : 1);
}

FitResult sample_ou(const Fit& fit, const SamplerSettings& sampler, const Settings& settings) {
  return run_fit(fit, sampler, choose_target(read_context(settings).device, sampler, 1));
}

}  // namespace

std::vector<std::string> ou_study_files() {
  return {"draws.nc",  "model.nc",   "summary.csv",       "group_summary.csv", "pairwise.csv",
          "paths.csv", "checks.csv", "check_summary.csv", "correlations.csv"};
}

void fit_ou(OuKind kind, const std::filesystem::path& data, const Settings& settings,
            Result& result) {
  const SamplerSettings sampler = read_sampler_settings(settings);

  OuStudy study{.model = read_ou_model(settings, kind),
                .settings = read_ou_check_settings(settings)};
  Cohort cohort = load_cohort(data, settings);
  const std::optional<Cohort> companion = load_companion_marker(data, settings);
  study.cohort =
      prepare_for_ou(cohort, load_ou_groups(cohort, settings), read_ou_cohort_options(settings));
  study.marker = cohort.marker.empty() ? "Value" : cohort.marker;
  study.unit = cohort.unit;
  study.shown = patients_to_draw(read_shown_patients(settings), cohort);
  suit_ou_scale(study.model, study.cohort, settings);
  result.add_cohort(cohort);

  const auto store = std::make_shared<DrawFile>(result.file("draws.nc"));
  const FitResult fit = sample_ou({.posterior = ou_posterior(study.model, study.cohort),
                                   .store = store,
                                   .first_check = first_ou_check(study.cohort, settings)},
                                  sampler, settings);
  study.groups = compare_ou_groups(*store, study.model, study.cohort, study.settings.mass);
  study.paths = predict_ou_paths(fit.backend, *store, study.model, study.cohort,
                                 study.settings.draws, study.settings.mass);
  study.checks = check_ou_paths(study.cohort, study.paths, study.settings);

  describe_ou_study(study, result);
  if (companion) {
    result.report.sections.push_back(
        {"Second marker",
         {ou_companion_figure(study, *companion, settings.number("ou.same_day"))}});
  }
  Findings findings{.verdict = std::exchange(result.report.findings, {})};
  add_convergence(findings, fit);
  result.add(findings);
  present(fit, result);
  result.report.methods += " " + sampling_methods(fit, sampler.rule);
  write_ou_population(result.file("model.nc"), *store, study);
  store->close(cohort);
}

}  // namespace nadir
