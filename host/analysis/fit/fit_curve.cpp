#include "host/analysis/fit/fit_curve.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "host/analysis/sampled_fit.hpp"
#include "host/core/errors.hpp"
#include "host/diagnostics/memory_draws.hpp"
#include "host/models/choose_target.hpp"
#include "host/models/forecast/learn_correction.hpp"

namespace nadir {
namespace {

/// A thousand patients' R-hats all settle only with about this many draws.
constexpr std::size_t first_check_of_fit = 4000;
constexpr double baseline_only_days = 28;
constexpr std::size_t most_told_failures = 3;
constexpr std::size_t most_told_outliers = 5;

/// Passes draws on to a store, and keeps a random few (reservoir sampling). To read a few draws of
/// every patient back from a file would take as long as to read them all.
class Reservoir : public DrawStore {
 public:
  Reservoir(std::shared_ptr<DrawStore> all, std::size_t size, std::uint64_t seed)
      : all_(std::move(all)), size_(size), random_(seed, {0x666577}) {}

  void start(const DrawLayout& layout, std::size_t chains) override {
    all_->start(layout, chains);
    seen_ = 0;
  }
  void append(const DrawWindow& window) override {
    all_->append(window);
    kept_.resize(std::min(size_, seen_ + window.chains * window.draws) * window.columns);
    // Draw by draw, so that the sizes of the windows change nothing.
    for (std::size_t i = 0; i < window.chains * window.draws; ++i, ++seen_) {
      const std::size_t place = seen_ < size_ ? seen_ : random_.index(seen_ + 1);
      if (place >= size_) continue;
      const std::size_t row = i % window.chains * window.draws + i / window.chains;
      std::copy_n(window.values + row * window.columns, window.columns,
                  &kept_[place * window.columns]);
    }
  }
  const DrawLayout& layout() const override { return all_->layout(); }
  std::size_t chains() const override { return all_->chains(); }
  std::size_t draws() const override { return all_->draws(); }
  void read(std::size_t first, std::size_t count, std::span<float> out) const override {
    all_->read(first, count, out);
  }

  /// As one chain.
  void copy_kept(DrawStore& few) {
    few.start(layout(), 1);
    few.append({kept_.data(), 1, std::min(size_, seen_), layout().columns()});
  }

 private:
  std::shared_ptr<DrawStore> all_;
  std::size_t size_;
  Random random_;
  std::size_t seen_ = 0;
  std::vector<float> kept_;
};

/// A rule that was asked for must suit the unit. The default one is used only where it does.
std::optional<ProgressionRule> suitable_rule(const RuleOptions& rule, const Cohort& cohort) {
  try {
    return rule.in_unit(cohort.unit, cohort.marker);
  } catch (const InputError&) {
    if (rule.chosen) throw;
    return std::nullopt;
  }
}

Correction correction_of(const CurveFitResult& fit, Target target, const Context& context) {
  ForecastOptions asked = fit.options.forecast;
  asked.rule = asked.rule.for_marker(fit.cohort.marker, fit.cohort.unit);
  const std::vector<const Patient*> patients = all_patients(fit.cohort);
  return learn_correction({fit.model, patients, fit.options.sampler, target, context}, patients,
                          asked.in_unit(fit.cohort.unit), context);
}

SavedModel saved_model(const CurveFitResult& fit, const Encoding& encoding) {
  const Cohort& cohort = fit.cohort;
  const std::vector<const Patient*> patients = all_patients(cohort);
  return {.spec = fit.model,
          .population = population_draws(fit.model, *fit.sampled.draws, most_saved_draws),
          .monitoring = learn_monitoring(patients),
          .encoding = encoding.columns().empty() ? std::nullopt : std::optional(encoding),
          .censoring = fit.options.model.censoring,
          .baseline_window = fit.options.model.baseline_window,
          .marker = cohort.marker,
          .unit = cohort.unit,
          .days_per_time = cohort.days_per_time,
          .rule_settings = fit.options.rule_settings,
          .rule = fit.rule,
          .patients = patients.size(),
          .converged = fit.sampled.verdict.converged};
}

std::vector<PatientCurve> curves_of(const CurveFitResult& fit,
                                    std::span<const std::size_t> patients, const Context& context) {
  const CurveSpec& curve = fit.model.curve;
  std::vector<PatientCurve> curves;
  for (const std::size_t i : patients) {
    context.throw_if_cancelled();
    const double last_visit = fit.cohort.patients[i].visits.back().time;
    const EffectDraws draws = spaced_effects(*fit.sampled.draws, curve, i, fit.options.band_draws);
    curves.push_back(patient_curve(curve, draws, last_visit > 0 ? last_visit : baseline_only_days));
  }
  return curves;
}

void rank_misfits(CurveFitResult& fit) {
  std::vector<double> mean_squares(fit.cohort.patients.size());
  for (std::size_t i = 0; i < fit.rows.size(); ++i) {
    const FittedRow& row = fit.rows[i];
    if (row.outlier) fit.outliers.push_back(i);
    mean_squares[row.patient] +=
        row.distance * row.distance /
        static_cast<double>(fit.cohort.patients[row.patient].visits.size());
  }
  // Zeros that the model itself takes for false come last.
  std::ranges::stable_sort(fit.outliers, std::greater(), [&](std::size_t i) {
    const FittedRow& row = fit.rows[i];
    return std::pair(!row.visit.censored || !fit.model.error.family.false_zeros, row.distance);
  });
  fit.worst.resize(mean_squares.size());
  std::iota(fit.worst.begin(), fit.worst.end(), 0);
  std::ranges::stable_sort(fit.worst, std::greater(), [&](auto i) { return mean_squares[i]; });
  fit.worst.resize(std::min(fit.worst.size(), fit.options.worst_patients));
}

/// Tells the worst failure of each of a few statistics.
void add_check(Findings& findings, const std::optional<PredictiveCheck>& check) {
  findings.facts["predictive_check"] = !check                    ? "not run"
                                       : check->failures.empty() ? "passed"
                                                                 : "failed";
  std::string& text = findings.verdict.emplace_back("The predictive check ");
  if (!check) {
    text += "was not run, so nothing here says that the model fits.";
  } else if (check->failures.empty()) {
    text += fmt::format("passed: none of {} comparisons tells the data from the model's.",
                        check->comparisons);
  } else {
    text += fmt::format("failed in {} of {} comparisons, so the model does not fit these data",
                        check->failures.size(), check->comparisons);
    std::set<std::string> told;
    for (const Comparison& failure : check->failures) {
      if (told.size() == most_told_failures || !told.insert(failure.statistic).second) continue;
      text += fmt::format("{} {}, the {} is {} observed against {} simulated",
                          told.size() == 1 ? ":" : ";", failure.where, failure.statistic,
                          readable(failure.observed), readable(failure.simulated));
    }
    text += ". The report lists them all; try another curve or --error.";
  }
}

void add_outliers(Findings& findings, const CurveFitResult& fit) {
  const std::size_t count = fit.outliers.size();
  findings.facts["outliers"] = count;
  for (std::size_t i = 0; i < std::min(count, most_told_outliers); ++i) {
    const FittedRow& row = fit.rows[fit.outliers[i]];
    findings.verdict.push_back(fmt::format(
        "Outlier: {}patient {} has {}{:g} on day {:g}, where the model expects about {}.",
        row.visit.row == 0 ? "" : fmt::format("{}, line {}: ", fit.cohort.file, row.visit.row),
        fit.cohort.patients[row.patient].id, row.visit.censored && row.visit.value > 0 ? "<" : "",
        row.visit.value, row.visit.time, readable(row.expected)));
  }
  if (count == 0) findings.verdict.emplace_back("No value is an outlier.");
  if (count > most_told_outliers) {
    findings.verdict.push_back(fmt::format("And {}; fitted.csv marks them all.",
                                           counted(count - most_told_outliers, "more outlier")));
  }
}

Findings fit_findings(const CurveFitResult& fit) {
  Findings findings{.left_out = fit.cohort.left_out,
                    .facts = {{"patients", fit.cohort.patients.size()}}};
  add_check(findings, fit.check);
  add_outliers(findings, fit);
  add_error_choice(findings, {fit.model, fit.error_evidence}, fit.cohort.unit);
  add_convergence(findings, fit.sampled);
  for (const std::string& effect : fit.model.curve.effect_names()) {
    const auto betas = summaries_of(fit.sampled.verdict, "beta_" + effect);
    if (betas.empty()) continue;
    const auto clear = std::count_if(betas.begin(), betas.end(),
                                     [](auto& beta) { return beta.q2_5 > 0 || beta.q97_5 < 0; });
    findings.verdict.push_back(
        fmt::format("Coefficients on {} whose 95% interval excludes zero: {} of {}.", effect, clear,
                    betas.size()));
  }
  return findings;
}

}  // namespace

CurveFitResult fit_curve(const Dataset& data, const FitOptions& options, const Context& context) {
  context.begin();
  CurveFitResult fit{.options = options, .cohort = data.cohort};
  Cohort& cohort = fit.cohort;
  prepare_for_curve(cohort, options.model);
  const Covariates covariates(data, cohort, options.covariates);
  const CovariateValues values = covariates.at(options.lab_landmark);
  const Encoding encoding = Encoding::learn(values);
  add_provenance(cohort, covariates);

  fit.rule = suitable_rule(options.forecast.rule, cohort);
  fit.shown = patients_to_draw(options.shown, cohort);
  const ModelChoice choice =
      choose_model(options.model, all_patients(cohort), cohort.unit, options.sampler, context);
  fit.error_evidence = choice.evidence;
  CurveFit problem = whole_cohort_fit(cohort, choice.model);
  problem.design = encoding.apply(values);
  problem.log_likelihood = options.log_likelihood;
  fit.model = problem.model;
  fit.covariate_columns = problem.design.columns;

  const Target target = choose_target(context.device, options.sampler, 1);
  const std::uint64_t seed = options.sampler.seed;
  const std::shared_ptr<DrawStore> draws = context.draw_store("draws");
  const auto reservoir = std::make_shared<Reservoir>(draws, options.fitted_draws, seed);
  fit.sampled = run_fit({.posterior = curve_posterior(problem),
                         .store = reservoir,
                         .first_check = first_check_of_fit},
                        options.sampler, target, context);
  fit.sampled.draws = draws;
  draws->flush_during([&] {
    fit.saved = saved_model(fit, encoding);
    MemoryDraws few;
    reservoir->copy_kept(few);
    fit.rows = fitted_rows(problem, few, fit.saved.population, options.outlier, seed, context);
    rank_misfits(fit);
    fit.curves = curves_of(fit, fit.shown, context);
    fit.worst_curves = curves_of(fit, fit.worst, context);
    if (options.check.simulations == 0) return;
    fit.check =
        predictive_check(cohort, problem, *draws, fit.rows, fit.rule, options.check, seed, context);
  });

  if (fit.rule && options.forecast.corrected)
    fit.saved.correction = correction_of(fit, target, context);

  fit.findings = fit_findings(fit);
  if (fit.saved.correction) {
    fit.findings.verdict.push_back(fit.saved.correction->describe());
    fit.findings.facts["correction_weight"] = fit.saved.correction->weight;
  }
  for (const auto* notes : {&covariates.notes(), &encoding.notes()}) {
    fit.findings.verdict.insert(fit.findings.verdict.end(), notes->begin(), notes->end());
  }
  return fit;
}

void add_provenance(Cohort& cohort, const Covariates& covariates) {
  std::ranges::copy(covariates.sources(), std::back_inserter(cohort.sources));
  std::ranges::copy(covariates.left_out(), std::back_inserter(cohort.left_out));
}

void add_error_choice(Findings& findings, const ModelChoice& choice, std::string_view unit) {
  const ErrorFamily& family = choice.model.error.family;
  findings.facts.insert({{"error", name_of(family.scale)},
                         {"tails", name_of(family.tails)},
                         {"zero_limit", family.zero_limit},
                         {"false_zeros", family.false_zeros}});
  std::string sentence = "The model has " + describe_error(family, unit);
  const auto rival =
      std::ranges::find_if(choice.evidence, [&](auto& other) { return other.family != family; });
  if (rival != choice.evidence.end()) {
    sentence += fmt::format(
        ", chosen from {} by how well they predict new patients. Its closest rival, {}, is {} by "
        "{:.1f} in log density (SE {}){}",
        choice.evidence.size(), describe_error(rival->family, unit),
        rival->difference > 0 ? "better" : "worse", std::abs(rival->difference),
        readable(rival->difference_se), rival->difference > 0 ? ", too little to prefer" : "");
  }
  findings.verdict.push_back(sentence + ".");
}

}  // namespace nadir
