#include "host/models/packed_cohort.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>

#include "host/core/errors.hpp"
#include "host/models/visit_law.hpp"
#include "kernels/math/normal.hpp"
#include "kernels/math/student.hpp"

namespace nadir {
namespace {

std::span<const Visit> visits_kept(const Member& member) {
  const auto& visits = member.patient->visits;
  return {visits.begin(),
          std::partition_point(visits.begin(), visits.end(),
                               [&](const Visit& visit) { return visit.time <= member.cutoff; })};
}

PackRows rows_needed(const Member& member) {
  PackRows rows;
  for (const Visit& visit : visits_kept(member)) ++(visit.censored ? rows.censored : rows.exact);
  return rows;
}

/// Groups patients with about as many censored visits. Exact visits fall within one group and rise
/// within the next, so that a pack that spans two groups is still even.
std::vector<std::size_t> packing_order(const std::vector<Member>& members) {
  std::vector<std::pair<int, int>> keys;
  for (const Member& member : members) {
    const PackRows rows = rows_needed(member);
    const int group =
        static_cast<int>(std::bit_width(static_cast<unsigned>(rows.censored + 2) / 3U));
    keys.emplace_back(-group, group % 2 == 0 ? -rows.exact : rows.exact);
  }
  std::vector<std::size_t> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    return std::tie(keys[a], members[a].patient->id, members[a].copy) <
           std::tie(keys[b], members[b].patient->id, members[b].copy);
  });
  return order;
}

}  // namespace

PackedCohort::PackedCohort(const Backend& backend, const CurveFit& fit)
    : backend_(backend), members_(packing_order(fit.members)) {
  const ModelSpec& model = fit.model;
  pack_visits(fit);
  view_ = {.patients = static_cast<int>(members_.size()),
           .packs = packs_.input(),
           .visits = visits_.view(),
           .details = details_.view(),
           .curve = model.curve.index,
           .error = model.error.family,
           .baseline = model.population.baseline};
  for (int k = 0; k < model.curve.size(); ++k) {
    view_.transforms.at(k) = model.curve.effects[k].transform;
    view_.rates.at(k) = model.curve.effects[k].rate;
  }
  auto* prior = view_.priors.data();
  for (SharedParameter parameter : shared_parameters(model)) {
    if (parameter.in_unit) parameter.prior.centre -= std::log(model.population.scale);
    *prior++ = parameter.prior;
  }
  if (!fit.design.columns.empty()) pack_design(fit);
}

double PackedCohort::detail(int patient, int field) const {
  return details_[packed_index(patient, field, PatientField::count, backend_.width())];
}

void PackedCohort::pack_visits(const CurveFit& fit) {
  const int patients = static_cast<int>(members_.size());
  const int width = backend_.width();
  packs_ = backend_.buffer<PackRows>(backend_.padded(patients) / width);

  for (int patient = 0; patient < patients; ++patient) {
    const PackRows own = rows_needed(fit.members[members_[patient]]);
    PackRows& pack = packs_[patient / width];
    pack = {0, std::max(pack.exact, own.exact), std::max(pack.censored, own.censored)};
    visit_count_ += own.exact + own.censored;
  }
  int rows = 0;
  for (PackRows& pack : packs_) {
    pack.first = rows;
    rows += pack.exact + pack.censored;
  }

  visits_ = RealBuffer(backend_, static_cast<std::size_t>(rows) * VisitField::count * width);
  for (int cell = 0; cell < rows * width; ++cell) {
    visits_.set(packed_index(cell, VisitField::value, VisitField::count, width), NAN);
  }
  details_ = RealBuffer(backend_, std::size_t{PatientField::count} * backend_.padded(patients));
  for (int patient = 0; patient < patients; ++patient) pack_patient(fit, patient);
  mean_value_ = largest_value_ > 0 ? mean_value_ / static_cast<double>(visit_count_) : 1;
}

void PackedCohort::pack_patient(const CurveFit& fit, int patient) {
  const int width = backend_.width();
  const Member& member = fit.members[members_[patient]];
  const auto visits = visits_kept(member);
  const ErrorFamily& error = fit.model.error.family;
  const double scale = fit.model.population.scale;
  const bool logarithmic = error.scale == ErrorScale::lognormal;
  const double log_peak =
      error.tails == Tails::normal ? -lane::log_root_two_pi : std::log(lane::student_peak);
  const PackRows pack = packs_[patient / width];
  PackRows used;
  double log_constant = 0;
  for (const Visit& visit : visits) {
    const int row = pack.first + (visit.censored ? pack.exact + used.censored++ : used.exact++);
    const int cell = row * width + patient % width;
    const double value = value_or_limit(fit.model.error, visit) / scale;
    visits_.set(packed_index(cell, VisitField::time, VisitField::count, width), visit.time);
    visits_.set(packed_index(cell, VisitField::value, VisitField::count, width),
                logarithmic ? std::log(value) : value);
    if (!visit.censored) log_constant += log_peak - std::log(logarithmic ? visit.value : scale);
    mean_value_ += std::abs(value);
    largest_value_ = std::max(largest_value_, value);
  }

  const double first_value = visits.empty() ? 0 : visits.front().value;
  if (fit.model.population.baseline == Baseline::first_value && first_value <= 0) {
    throw InputError(
        fmt::format("patient {} has no positive first value by day {}, on which the published "
                    "prior centres m0; use --set curve.baseline=pooled.",
                    member.patient->id, member.cutoff));
  }
  const auto set = [&](int field, double value) {
    details_.set(packed_index(patient, field, PatientField::count, width), value);
  };
  set(PatientField::exact_visits, used.exact);
  set(PatientField::first_time, visits.empty() ? 0 : visits.front().time);
  set(PatientField::last_time, visits.empty() ? 0 : visits.back().time);
  set(PatientField::anchor, first_value > 0 ? std::log(first_value / scale) : 0);
  set(PatientField::log_constant, log_constant);
}

}  // namespace nadir
