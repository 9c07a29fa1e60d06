#include "host/analysis/ou/ou_study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/models/choose_target.hpp"
#include "host/models/ou/ou_posterior.hpp"

namespace nadir {
namespace {

OuModel scaled_ou_model(OuModel model, const OuCohort& cohort, const OuScaleOptions& scale) {
  std::vector<double> values;
  for (const OuSeries& series : cohort.series) {
    values.insert(values.end(), series.values.begin(), series.values.end());
  }
  const double centre = mean(values);
  const double spread = standard_deviation(values);
  if (std::hypot(centre, spread) <= scale.largest_plain && spread >= scale.smallest_plain)
    return model;
  const auto [least, most] = std::ranges::minmax_element(values);
  model.origin = scale.origin.value_or(centre);
  model.unit = scale.unit.value_or(*least < *most ? spread : 1);
  return model;
}

/// The ends of an interval need far more draws than convergence does.
/// A large cohort takes fewer, so that its file of draws stays small.
int first_ou_check(const OuCohort& cohort) {
  constexpr int most_levels = 2'000'000;
  return std::clamp(most_levels / static_cast<int>(cohort.series.size()), 2'000, 20'000);
}

ResultTable ou_group_table(const OuStudy& study) {
  ResultTable table{
      {"group", "patients", "transitions", "quantity", "mean", "sd", "hdi_lower", "hdi_upper",
       "contraction"},
      {},
      "Posterior by group",
      "Rates are per year and half-lives in years. Contraction is 1 - posterior variance / prior "
      "variance, before the softplus: near 0, the estimate is no more precise than the prior."};
  for (std::size_t g = 0; g < study.groups.size(); ++g) {
    const OuGroup& group = study.groups[g];
    for (std::size_t k = 0; k < ou_quantity::count; ++k) {
      const PosteriorMean& estimate = group.quantities[k];
      table.rows.push_back({study.cohort.groups[g], group.patients, group.transitions,
                            ou_quantity::names[k], estimate.mean, estimate.sd, estimate.lower,
                            estimate.upper,
                            k < group.contraction.size() ? Datum(group.contraction[k]) : Datum()});
    }
  }
  return table;
}

ResultTable ou_score_table(const OuStudy& study) {
  ResultTable table{{"group", "score", "patients", "mean", "lower", "upper", "median"},
                    {},
                    "Predictive scores",
                    "Means over patients, with bootstrap intervals. The constant is the cohort's "
                    "mean value after the first."};
  const auto add = [&](const std::string& name, const MeanScores& scores) {
    for (std::size_t k = 0; k < ou_score::count; ++k) {
      const MeanScore& score = scores[k];
      table.rows.push_back({name, ou_score::names[k], score.patients, score.mean, score.lower,
                            score.upper, score.median});
    }
  };
  add("(cohort)", study.checks.cohort);
  for (std::size_t g = 0; g < study.groups.size() && study.groups.size() > 1; ++g) {
    add(study.cohort.groups[g], study.checks.groups[g]);
  }
  return table;
}

ResultTable ou_pairwise_table(const OuStudy& study) {
  ResultTable table{{"quantity", "group", "other", "probability_greater"}};
  const std::vector<std::string>& names = study.cohort.groups;
  for (std::size_t k = 0; k < ou_quantity::compared; ++k) {
    for (std::size_t g = 0; g < names.size(); ++g) {
      for (std::size_t other = 0; other < names.size(); ++other) {
        if (other == g) continue;
        table.rows.push_back(
            {ou_quantity::names[k], names[g], names[other], study.groups[g].exceeds[k][other]});
      }
    }
  }
  return table;
}

ResultTable ou_correlation_table(const OuChecks& checks) {
  ResultTable table{{"score", "other", "spearman"}};
  for (std::size_t row = 0; row < ou_score::correlated; ++row) {
    for (std::size_t column = 0; column < ou_score::correlated; ++column) {
      table.rows.push_back(
          {ou_score::names[row], ou_score::names[column], checks.correlations[row][column]});
    }
  }
  return table;
}

void add_ou_findings(const OuStudy& study, std::vector<std::string>& findings) {
  findings.push_back(
      fmt::format("Modelled {} of {} in {}; {} averaged with others of the same day.",
                  counted(study.cohort.transitions(), "transition"),
                  counted(study.cohort.series.size(), "patient"),
                  counted(study.groups.size(), "group"), counted(study.cohort.averaged, "value")));
  if (study.model.origin != 0 || study.model.unit != 1) {
    findings.push_back(fmt::format(
        "The priors were applied to (value - {:g}) / {:g}; results are in the values' own unit.",
        study.model.origin, study.model.unit));
  }
  findings.push_back(fmt::format(
      "The {:g}% predictive band holds {:.1f}% of a patient's values, on average.",
      100 * study.options.checks.mass, 100 * study.checks.cohort[ou_score::coverage].mean));
  const auto [model, constant, last_value] = study.checks.pooled_rmse;
  findings.push_back(fmt::format(
      "One-step RMSE over all transitions is {}, against {} for a constant and {} for the last "
      "value{}.",
      readable(model), readable(constant), readable(last_value),
      model > std::min(constant, last_value) ? ": a naive rule predicts better than the model"
                                             : ""));
}

}  // namespace

OuStudy fit_ou(const Dataset& data, const OuFitOptions& options, const Context& context) {
  context.begin();
  OuStudy study{.options = options, .observed = data.cohort};
  if (!options.companion.empty()) study.companion = data.other_marker(options.companion);
  study.cohort = prepare_for_ou(study.observed, data, options.cohort);
  study.shown = patients_to_draw(options.shown, study.observed);
  study.model = scaled_ou_model(options.model, study.cohort, options.scale);

  const std::size_t first_check = options.first_check.value_or(first_ou_check(study.cohort));
  study.fit = run_fit({.posterior = ou_posterior(study.model, study.cohort),
                       .store = context.draw_store("draws"),
                       .first_check = first_check},
                      options.sampler, choose_target(context.device, options.sampler, 1), context);
  const DrawStore& draws = *study.fit.draws;
  study.groups = compare_ou_groups(draws, study.model, study.cohort, options.checks.mass);
  study.paths = predict_ou_paths(study.fit.backend, draws, study.model, study.cohort,
                                 options.checks.draws, options.checks.mass, context);
  study.checks = check_ou_paths(study.cohort, study.paths, options.checks);

  study.group_summary = ou_group_table(study);
  study.pairwise = ou_pairwise_table(study);
  study.check_summary = ou_score_table(study);
  study.correlations = ou_correlation_table(study.checks);
  study.findings = {.left_out = study.observed.left_out,
                    .facts = {{"patients", study.cohort.series.size()},
                              {"transitions", study.cohort.transitions()},
                              {"prior_origin", study.model.origin},
                              {"prior_unit", study.model.unit}}};
  add_ou_findings(study, study.findings.verdict);
  add_convergence(study.findings, study.fit);
  return study;
}

}  // namespace nadir
