#include "host/options/check_options.hpp"

#include "host/options/common_options.hpp"

namespace nadir {

CheckOptions read_check_options(const Settings& settings) {
  return {read_covariate_options(settings), settings.number("curve.baseline_window", not_negative)};
}

AnnotateOptions read_annotate_options(const Settings& settings) {
  const auto column = [&](const std::string& key) {
    return settings.text("annotate.columns." + key);
  };
  const auto score = [&](const std::string& key) { return settings.number("annotate." + key); };
  return {
      settings.choice<bool>("annotate.bare_mrd", {{"visit", false}, {"percent", true}}),
      settings.choice<bool>("annotate.same_day_germline", {{"leave-out", false}, {"keep", true}}),
      {column("day"), column("type"), column("clinical"), column("fusion"),
       column("cells_at_remission"), column("group")},
      {score("x.diagnosis"), score("x.relapse"), score("x.remission"), score("x.fusion"),
       score("x.other")},
      {score("n.fusion"), score("n.residual"), score("n.other")}};
}

}  // namespace nadir
