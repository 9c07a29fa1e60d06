#include "host/models/ou/packed_ou.hpp"

#include <algorithm>
#include <numeric>

#include "host/core/statistics.hpp"

namespace nadir {

std::vector<OuPrior> ou_coordinate_priors(const OuModel& model, std::size_t groups) {
  std::vector<OuPrior> priors(groups, model.theta);
  priors.insert(priors.end(), groups, model.sigma);
  priors.insert(priors.end(), {model.tau, model.mu_mean, model.mu_sd});
  return priors;
}

PackedOu::PackedOu(const Backend& backend, const OuModel& model, const OuCohort& cohort)
    : view_(backend.buffer<OuView>()) {
  view_[0] = {.kind = model.kind,
              .groups = static_cast<int>(cohort.groups.size()),
              .patients = static_cast<int>(cohort.series.size()),
              .jitter = model.jitter,
              .origin = model.origin,
              .unit = model.unit,
              .pointwise = model.pointwise};
  std::vector<int> order(cohort.series.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int left, int right) {
    return cohort.series[left].transitions() > cohort.series[right].transitions();
  });
  pack_priors(backend, model);
  pack_series(backend, cohort, order);
  pack_groups(backend, cohort, order);

  std::vector<int> columns;
  int recorded = 0;
  for (const OuPrior& prior : ou_coordinate_priors(model, cohort.groups.size())) {
    columns.push_back(prior.fixed() ? -1 : recorded++);
  }
  view_->coordinate_column = hold(backend, columns);
  for (int& patient : order) patient += recorded;
  view_->mu_column = hold(backend, order);
}

void PackedOu::pack_priors(const Backend& backend, const OuModel& model) {
  const auto precision = [](double sd) { return sd > 0 ? 1 / (sd * sd) : 0; };
  coordinate_fields_ =
      RealBuffer(backend, std::size_t{ou_coordinate::fields} * view_->coordinate_room());
  view_->coordinate_fields = coordinate_fields_.view();
  int coordinate = 0;
  for (const OuPrior& prior : ou_coordinate_priors(model, view_->groups)) {
    int field = 0;
    for (const double value : {static_cast<double>(prior.link), prior.floor, prior.gain,
                               prior.centre, precision(prior.sd), precision(prior.half_normal)}) {
      coordinate_fields_.set(
          packed_index(coordinate, field++, ou_coordinate::fields, backend.width()), value);
    }
    ++coordinate;
  }
}

void PackedOu::pack_series(const Backend& backend, const OuCohort& cohort,
                           const std::vector<int>& order) {
  const int width = backend.width();
  std::vector<int> first_row{0};
  for (int first = 0; first < view_->patients; first += width) {
    first_row.push_back(first_row.back() +
                        static_cast<int>(cohort.series[order[first]].transitions()));
  }
  patient_fields_ = RealBuffer(backend, std::size_t{ou_patient::fields} * view_->patient_room());
  visits_ = RealBuffer(backend, std::size_t{ou_visit::fields} * first_row.back() * width);
  view_->patient_fields = patient_fields_.view();
  view_->visits = visits_.view();
  view_->first_row = hold(backend, first_row);

  for (int patient = 0; patient < view_->patients; ++patient) {
    const OuSeries& series = cohort.series[order[patient]];
    const double centre = mean(series.values);
    const auto centred = [&](std::size_t j) { return (series.values[j] - centre) / view_->unit; };
    const auto at = [&](int field) {
      return packed_index(patient, field, ou_patient::fields, width);
    };
    patient_fields_.set(at(ou_patient::first_value), centred(0));
    patient_fields_.set(at(ou_patient::centre), (centre - view_->origin) / view_->unit);
    patient_fields_.set(at(ou_patient::transitions), static_cast<double>(series.transitions()));
    int slot = first_row[patient / width] * width + patient % width;
    for (std::size_t j = 1; j < series.years.size(); ++j, slot += width) {
      // A gap of 0 marks padding, so a real one must not round to it.
      const double gap = std::max(series.years[j] - series.years[j - 1], 1e-30);
      visits_.set(packed_index(slot, ou_visit::gap, ou_visit::fields, width), gap);
      visits_.set(packed_index(slot, ou_visit::value, ou_visit::fields, width), centred(j));
    }
  }
}

void PackedOu::pack_groups(const Backend& backend, const OuCohort& cohort,
                           const std::vector<int>& order) {
  std::vector<int> group(view_->patient_room());
  std::vector<int> first_member(view_->groups + 1);
  for (int patient = 0; patient < view_->patients; ++patient) {
    group[patient] = cohort.series[order[patient]].group;
    ++first_member[group[patient] + 1];
  }
  std::partial_sum(first_member.begin(), first_member.end(), first_member.begin());
  std::vector<int> members(view_->patients);
  std::vector<int> next = first_member;
  for (int patient = 0; patient < view_->patients; ++patient)
    members[next[group[patient]]++] = patient;
  view_->group = hold(backend, group);
  view_->members = hold(backend, members);
  view_->first_member = hold(backend, first_member);
}

const int* PackedOu::hold(const Backend& backend, const std::vector<int>& indices) {
  const Buffer<int>& buffer = indices_.emplace_back(backend.buffer<int>(indices.size()));
  std::copy(indices.begin(), indices.end(), buffer.begin());
  return buffer.input();
}

}  // namespace nadir
