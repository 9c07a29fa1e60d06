#include "host/data/lab_summaries.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace nadir {
namespace {

constexpr std::array summary_endings{"_min",  "_max",     "_mean",        "_sd",
                                     "_drop", "_min_day", "_first_slope", "_last_slope"};
using LabSummaries = std::array<double, summary_endings.size()>;

std::vector<Visit> averaged_up_to(const std::vector<Visit>& visits, double landmark) {
  std::vector<Visit> averaged;
  double count = 0;
  for (const Visit& visit : visits) {
    if (visit.time > landmark) break;
    if (averaged.empty() || averaged.back().time != visit.time) {
      averaged.push_back(visit);
      count = 1;
    } else {
      averaged.back().value += (visit.value - averaged.back().value) / ++count;
    }
  }
  return averaged;
}

LabSummaries summaries_of(const std::vector<Visit>& visits) {
  if (visits.empty()) return {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
  const auto [lowest, highest] = std::minmax_element(
      visits.begin(), visits.end(),
      [](const Visit& left, const Visit& right) { return left.value < right.value; });
  const auto count = static_cast<double>(visits.size());
  double mean = 0;
  for (const Visit& visit : visits) mean += visit.value;
  mean /= count;
  double squares = 0;
  for (const Visit& visit : visits) squares += (visit.value - mean) * (visit.value - mean);
  const auto slope_to = [&](std::size_t later) -> double {
    if (visits.size() < 2) return NAN;
    return (visits[later].value - visits[later - 1].value) /
           (visits[later].time - visits[later - 1].time);
  };
  return {lowest->value,
          highest->value,
          mean,
          count > 1 ? std::sqrt(squares / (count - 1)) : NAN,
          visits.front().value - lowest->value,
          lowest->time,
          slope_to(1),
          slope_to(visits.size() - 1)};
}

}  // namespace

std::vector<std::string> summary_names(const std::string& series) {
  std::vector<std::string> names;
  names.reserve(summary_endings.size());
  for (const char* ending : summary_endings) names.push_back(series + ending);
  return names;
}

std::vector<Covariate> summarise_series(const std::string& series,
                                        const std::vector<std::vector<Visit>>& of_patient,
                                        double landmark) {
  std::vector<Covariate> variables;
  for (std::string& name : summary_names(series)) variables.push_back({std::move(name)});
  for (const std::vector<Visit>& visits : of_patient) {
    const LabSummaries summaries = summaries_of(averaged_up_to(visits, landmark));
    for (std::size_t index = 0; index < summaries.size(); ++index)
      variables[index].values.push_back(summaries[index]);
  }
  return variables;
}

}  // namespace nadir
