#include "host/analysis/survival/estimators.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nadir {
namespace {

/// The patients whose follow-up ends at one time. Going back in time, they join the risk set.
struct TiedGroup {
  std::vector<double> events;  // their terms
  std::vector<double> censored;
};

/// The latest time first.
std::vector<TiedGroup> tied_groups(std::span<const EventTime> times, std::span<const double> term) {
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](auto i) { return times[i].time; });
  std::vector<TiedGroup> groups;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i == 0 || times[order[i]].time != times[order[i - 1]].time) groups.emplace_back();
    (times[order[i]].event ? groups.back().events : groups.back().censored)
        .push_back(term[order[i]]);
  }
  return groups;
}

std::string why_no_comparison(std::span<const EventTime> times) {
  if (times.empty()) return "no patient is at risk";
  if (std::ranges::none_of(times, &EventTime::event)) return "there are no events";
  return "the patients at risk of each event do not differ";
}

/// Whether every event befell the largest term at risk, for `sign` 1, or the smallest, for -1.
/// Exactly then the partial likelihood never falls in that direction.
bool events_at_extreme(const std::vector<TiedGroup>& groups, double sign) {
  double extreme = -HUGE_VAL;
  for (const TiedGroup& group : groups) {
    for (const double x : group.censored) extreme = std::max(extreme, sign * x);
    for (const double x : group.events) extreme = std::max(extreme, sign * x);
    for (const double x : group.events) {
      if (sign * x < extreme) return false;
    }
  }
  return true;
}

/// Sums of w, w x and w x^2.
struct WeightedMoments {
  double zeroth = 0;
  double first = 0;
  double second = 0;

  void add(double x, double weight) {
    zeroth += weight;
    first += weight * x;
    second += weight * x * x;
  }
};

struct PartialLikelihood {
  double score = 0;
  double information = 0;
};

PartialLikelihood efron_derivatives(const std::vector<TiedGroup>& groups, double beta) {
  PartialLikelihood total;
  WeightedMoments risk;
  double top = -HUGE_VAL;  // weights are relative to the largest at risk, so none overflows
  for (const TiedGroup& group : groups) {
    const double previous = top;
    for (const double x : group.censored) top = std::max(top, beta * x);
    for (const double x : group.events) top = std::max(top, beta * x);
    const double shrink = std::exp(previous - top);
    risk = {risk.zeroth * shrink, risk.first * shrink, risk.second * shrink};

    WeightedMoments tied;
    for (const double x : group.censored) risk.add(x, std::exp(beta * x - top));
    for (const double x : group.events) {
      risk.add(x, std::exp(beta * x - top));
      tied.add(x, std::exp(beta * x - top));
    }
    for (std::size_t l = 0; l < group.events.size(); ++l) {
      const double share = static_cast<double>(l) / static_cast<double>(group.events.size());
      const double weight = risk.zeroth - share * tied.zeroth;
      const double centre = (risk.first - share * tied.first) / weight;
      total.score += group.events[l] - centre;
      total.information += (risk.second - share * tied.second) / weight - centre * centre;
    }
  }
  return total;
}

/// Newton's method. The score falls with beta, so its sign brackets the root, and a step that
/// leaves the bracket is replaced by bisection.
double cox_maximum(const std::vector<TiedGroup>& groups) {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  double beta = 0;
  for (int iteration = 0; iteration < 200; ++iteration) {
    const auto [score, information] = efron_derivatives(groups, beta);
    (score > 0 ? low : high) = beta;
    const double reach = 1 + std::abs(beta);
    const double step = std::clamp(score / std::max(information, 1e-300), -reach, reach);
    if (std::min(std::abs(step), high - low) < 1e-10 * reach) return beta;
    beta = beta + step > low && beta + step < high ? beta + step : (low + high) / 2;
  }
  return undefined;
}

}  // namespace

LogRank log_rank(std::span<const EventTime> times, std::span<const double> group) {
  double at_risk = 0;
  double at_risk_in_group = 0;
  double excess = 0;
  double spread = 0;
  for (const TiedGroup& tied : tied_groups(times, group)) {
    const auto events = static_cast<double>(tied.events.size());
    const double events_in_group = std::accumulate(tied.events.begin(), tied.events.end(), 0.0);
    at_risk += events + static_cast<double>(tied.censored.size());
    at_risk_in_group +=
        std::accumulate(tied.censored.begin(), tied.censored.end(), events_in_group);
    const double share = at_risk_in_group / at_risk;
    excess += events_in_group - events * share;
    if (at_risk > 1) spread += events * share * (1 - share) * (at_risk - events) / (at_risk - 1);
  }
  if (spread <= 0) return {.note = why_no_comparison(times)};
  return {excess * excess / spread, chi_squared_tail(excess * excess / spread, 1)};
}

CoxFit fit_cox(std::span<const EventTime> times, std::span<const double> term) {
  const double centre = mean(term);
  const double scale = standard_deviation(term);
  if (!term.empty() && !std::isfinite(centre)) return {.note = "a patient's effect is not finite"};
  if (!(scale > 0)) return {.note = why_no_comparison(times)};
  std::vector<double> standard;
  for (const double x : term) standard.push_back((x - centre) / scale);

  const std::vector<TiedGroup> groups = tied_groups(times, standard);
  const bool rises = events_at_extreme(groups, 1);
  const bool falls = events_at_extreme(groups, -1);
  if (rises && falls) return {.note = why_no_comparison(times)};
  if (rises || falls) {
    return {.note = rises ? "complete separation: the hazard ratio has no upper bound"
                          : "complete separation: the hazard ratio has no lower bound above zero"};
  }
  const double beta = cox_maximum(groups);
  if (std::isnan(beta)) return {.note = "the partial likelihood could not be maximised"};
  const double error = 1 / std::sqrt(efron_derivatives(groups, beta).information);
  return {beta / scale, error / scale, 2 * normal_cdf(-std::abs(beta) / error)};
}

Interval survival_interval(const KaplanMeier::Step& step, double mass) {
  if (step.survival == 1) return {1, 1, 1};
  if (step.survival == 0) return {.middle = 0};
  const double reach =
      normal_quantile((1 + mass) / 2) * std::sqrt(step.greenwood) / -std::log(step.survival);
  return {std::pow(step.survival, std::exp(reach)), step.survival,
          std::pow(step.survival, std::exp(-reach))};
}

double median_survival(const KaplanMeier& curve) {
  for (const KaplanMeier::Step& step : curve.steps()) {
    if (step.survival <= 0.5 + 1e-12) return step.time;
  }
  return undefined;
}

std::size_t event_count(const KaplanMeier& curve) {
  std::size_t events = 0;
  for (const KaplanMeier::Step& step : curve.steps()) events += step.events;
  return events;
}

MeanDifference compare_means(std::span<const double> first, std::span<const double> second,
                             Variances variances) {
  MeanDifference test{.difference = mean(first) - mean(second)};
  if (first.size() < 2 || second.size() < 2) {
    test.note = "a group has fewer than two patients";
    return test;
  }
  const auto n = static_cast<double>(first.size());
  const auto m = static_cast<double>(second.size());
  const double v = variance(first);
  const double w = variance(second);
  if (!(v + w > 0)) {
    test.note = v + w == 0 ? "the effect does not vary within the groups"
                           : "a patient's effect is not finite";
    return test;
  }
  if (variances == Variances::equal) {
    test.degrees = n + m - 2;
    test.standard_error = std::sqrt(((n - 1) * v + (m - 1) * w) / test.degrees * (1 / n + 1 / m));
  } else {
    const double share = (v / n) / (v / n + w / m);
    test.degrees = 1 / (share * share / (n - 1) + (1 - share) * (1 - share) / (m - 1));
    test.standard_error = std::sqrt(v / n + w / m);
  }
  test.p_value = 2 * student_t_cdf(-std::abs(test.difference) / test.standard_error, test.degrees);
  return test;
}

}  // namespace nadir
