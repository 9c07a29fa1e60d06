// The [progression], [relapse] and [predict] settings.
#include "host/data/cells.hpp"
#include "host/options/common_options.hpp"
#include "host/options/curve_options.hpp"

namespace nadir {

namespace {

using Rule = ProgressionRule;

enum class Criteria { imwg, serum, urine, light_chains, recist, psa, mmr, custom };

Rule::Nadir read_nadir(const Settings& settings, std::string_view key) {
  return settings.choice<Rule::Nadir>(
      key, {{"confirmed", Rule::Nadir::confirmed}, {"lowest", Rule::Nadir::lowest}});
}

Rule read_thresholds(const Settings& settings, Criteria criteria, const std::string& table) {
  Rule rule;
  rule.high_values = settings.integer(table + "high_values", {1, 10});
  if (criteria == Criteria::mmr) {
    rule.kind = Rule::Kind::loss_of_response;
    rule.level = settings.number(table + "level", not_negative);
    return rule;
  }
  rule.rise = settings.number(table + "rise", not_negative);
  rule.ratio = settings.number(table + "ratio", {1});
  if (rule.rise == 0 && rule.ratio == 1) {
    settings.refuse(table + "ratio", "give a ratio above 1 or a rise above 0");
  }
  rule.rise_exceeded = criteria == Criteria::light_chains;
  if (criteria == Criteria::serum) {
    rule.large_nadir = settings.number(table + "large_nadir", not_negative);
    rule.large_rise = settings.number(table + "large_rise", not_negative);
  }
  return rule;
}

bool full_criteria(const Settings& settings) {
  return settings.choice<bool>("progression.criteria", {{"full", true}, {"thresholds", false}});
}

RuleOptions read_named_rule(const Settings& settings, Criteria criteria, const std::string& name) {
  const std::string table = "progression." + (criteria == Criteria::serum ? "imwg" : name) + ".";
  Rule rule = read_thresholds(settings, criteria, table);
  rule.dating = settings.choice<Rule::Dating>(
      "progression.dating", {{"confirmation", Rule::Dating::last}, {"first", Rule::Dating::first}});
  rule.below_limit = settings.choice<Rule::BelowLimit>(
      "progression.below_limit",
      {{"limit", Rule::BelowLimit::limit}, {"zero", Rule::BelowLimit::zero}});
  const Rule::Nadir imwg_nadir = read_nadir(settings, "progression.nadir");
  if (name.starts_with("imwg")) rule.nadir = imwg_nadir;
  if (criteria == Criteria::custom) rule.nadir = read_nadir(settings, table + "nadir");
  if (!full_criteria(settings)) {
    rule.records = Rule::Records::as_fitted;
  } else if (criteria == Criteria::recist) {
    rule.reappearance = settings.flag(table + "reappearance");
    rule.below_limit = Rule::BelowLimit::present;
  } else if (criteria == Criteria::psa || criteria == Criteria::custom) {
    rule.flare_until = settings.number(table + "flare_until", not_negative);
    if (rule.high_values > 1)
      rule.confirm_after = settings.number(table + "confirm_after", {0, 3650});
  }
  return {name, settings.given("progression.rule"), settings.text(table + "unit"), rule};
}

}  // namespace

RuleOptions read_rule_options(const Settings& settings) {
  const auto criteria =
      settings.choice<Criteria>("progression.rule", {{"imwg", Criteria::imwg},
                                                     {"imwg-serum", Criteria::serum},
                                                     {"imwg-urine", Criteria::urine},
                                                     {"imwg-light-chains", Criteria::light_chains},
                                                     {"recist", Criteria::recist},
                                                     {"psa", Criteria::psa},
                                                     {"mmr", Criteria::mmr},
                                                     {"custom", Criteria::custom}});
  const std::string name = settings.text("progression.rule");
  if (criteria != Criteria::imwg) return read_named_rule(settings, criteria, name);
  RuleOptions imwg = read_named_rule(settings, Criteria::serum, name);
  if (full_criteria(settings)) {
    imwg.assays = {imwg, read_named_rule(settings, Criteria::urine, "imwg-urine"),
                   read_named_rule(settings, Criteria::light_chains, "imwg-light-chains")};
  }
  return imwg;
}

ForecastOptions read_forecast_options(const Settings& settings) {
  return {.method = settings.choice<ForecastMethod>(
              "relapse.forecast", {{"simulated-visits", ForecastMethod::simulated_visits},
                                   {"frozen-threshold", ForecastMethod::frozen_threshold}}),
          .rule = read_rule_options(settings),
          .cycle = settings.number("relapse.cycle", {positive.min, 3653}),
          .horizon_cycles = settings.number("relapse.horizon", {positive.min, 1000}),
          .time_step = settings.number("relapse.time_step", positive),
          .corrected =
              settings.choice<bool>("predict.correction", {{"learned", true}, {"none", false}}) &&
              settings.text("relapse.forecast") == "simulated-visits"};
}

std::string given_rule_settings(const Settings& settings) {
  const Settings defaults;
  std::string lines;
  for (const auto& [key, value] : settings.values()) {
    if (!key.starts_with("progression.") || key == "progression.events") continue;
    if (settings.given(key) || value != defaults.values().at(key))
      lines += key + "=" + settings.text(key) + "\n";
  }
  return lines;
}

void inherit_rule_settings(Settings& settings, const SavedModel& model) {
  for (const std::string_view line : split(model.rule_settings, '\n')) {
    const std::string key(line.substr(0, line.find('=')));
    if (!key.starts_with("progression.") || settings.given(key)) continue;
    settings.set({key, std::string(line.substr(line.find('=') + 1)), "the fit's " + key});
  }
}

PredictOptions read_predict_options(const Settings& settings) {
  return {.forecast = read_forecast_options(settings),
          .sampler = read_sampler_settings(settings),
          .landmark_cycles = settings.number_or_auto("predict.landmark", {0, 1000}),
          .cycles = settings.numbers("predict.cycles", positive),
          .risk_limit = settings.number("predict.risk_limit", unit_interval),
          .max_mcse = settings.number("predict.max_mcse", {1e-3, 1}),
          .pages = settings.count("predict.pages")};
}

}  // namespace nadir
