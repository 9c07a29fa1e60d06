// The [progression], [relapse] and [predict] settings.
#include "host/data/cells.hpp"
#include "host/options/common_options.hpp"
#include "host/options/curve_options.hpp"

namespace nadir {

RuleOptions read_rule_options(const Settings& settings) {
  using Kind = ProgressionRule::Kind;
  using Dating = ProgressionRule::Dating;
  ProgressionRule rule;
  rule.kind = settings.choice<Kind>("progression.rule", {{"imwg", Kind::rise},
                                                         {"recist", Kind::rise},
                                                         {"psa", Kind::rise},
                                                         {"mmr", Kind::loss_of_response},
                                                         {"custom", Kind::rise}});
  const std::string name = settings.text("progression.rule");
  const std::string table = "progression." + name + ".";
  rule.high_values = settings.integer(table + "high_values", {1, 10});
  rule.dating = settings.choice<Dating>("progression.dating",
                                        {{"confirmation", Dating::last}, {"first", Dating::first}});
  if (rule.kind == Kind::loss_of_response) {
    rule.level = settings.number(table + "level", not_negative);
  } else {
    rule.rise = settings.number(table + "rise", not_negative);
    rule.ratio = settings.number(table + "ratio", {1});
    if (rule.rise == 0 && rule.ratio == 1) {
      settings.refuse(table + "ratio", "give a ratio above 1 or a rise above 0");
    }
  }
  if (name == "imwg") {
    rule.large_nadir = settings.number(table + "large_nadir", not_negative);
    rule.large_rise = settings.number(table + "large_rise", not_negative);
  }
  return {name, settings.given("progression.rule"), settings.text(table + "unit"), rule};
}

ForecastOptions read_forecast_options(const Settings& settings) {
  return {.method = settings.choice<ForecastMethod>(
              "relapse.forecast", {{"simulated-visits", ForecastMethod::simulated_visits},
                                   {"frozen-threshold", ForecastMethod::frozen_threshold}}),
          .rule = read_rule_options(settings),
          .cycle = settings.number("relapse.cycle", {positive.min, 3653}),
          .horizon_cycles = settings.number("relapse.horizon", {positive.min, 1000}),
          .time_step = settings.number("relapse.time_step", positive)};
}

std::string given_rule_settings(const Settings& settings) {
  std::string lines;
  for (const auto& [key, value] : settings.values()) {
    if (key.starts_with("progression.") && key != "progression.events" && settings.given(key))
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
