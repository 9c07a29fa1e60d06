// The covariates of a PackedCohort. They have a file of their own because they alone need Eigen.
#include <Eigen/Core>

#include "host/models/packed_cohort.hpp"

namespace nadir {

void PackedCohort::pack_design(const CurveFit& fit) {
  const int patients = view_.patients;
  const int columns = static_cast<int>(fit.design.columns.size());
  const int width = backend_.width();
  const std::size_t padded_columns = backend_.padded(columns);
  const RealBuffer by_patient(backend_,
                              static_cast<std::size_t>(backend_.padded(patients)) * columns);
  const RealBuffer by_column(backend_, padded_columns * patients);
  const RealBuffer gram(backend_, padded_columns * columns);
  const RealBuffer squares(backend_, padded_columns);

  Eigen::MatrixXd transposed(columns, patients);
  for (int patient = 0; patient < patients; ++patient) {
    for (int column = 0; column < columns; ++column) {
      const double value = fit.design.values[members_[patient] * columns + column];
      transposed(column, patient) = value;
      by_patient.set(packed_index(patient, column, columns, width), value);
      by_column.set(packed_index(column, patient, patients, width), value);
    }
  }
  Eigen::MatrixXd product = Eigen::MatrixXd::Zero(columns, columns);
  product.selfadjointView<Eigen::Lower>().rankUpdate(transposed);
  for (int column = 0; column < columns; ++column) {
    squares.set(column, product(column, column));
    for (int later = column + 1; later < columns; ++later)
      gram.set(column * padded_columns + later, product(later, column));
  }

  matrices_ = {by_patient, by_column, gram, squares};
  const HorseshoePrior& prior = fit.model.population.horseshoe;
  const bool unit_in_sigma =
      prior.times_sigma && shared_parameters(fit.model)[fit.model.index().noise(0)].in_unit;
  design_ = {
      .columns = columns,
      .regressions = static_cast<int>(fit.model.population.regressed.size()),
      .by_patient = by_patient.view(),
      .by_column = by_column.view(),
      .gram = gram.view(),
      .squares = squares.view(),
      .log_tau0 = std::log(prior.global_scale(columns, patients) *
                           (unit_in_sigma ? fit.model.population.scale / prior.sigma_unit : 1)),
      .sigma_power = prior.times_sigma ? 1.0 : 0.0,
      .slab_shape = prior.slab_shape,
      .slab_scale = prior.slab_scale};
  std::ranges::copy(fit.model.population.regressed, design_.effects.begin());
}

}  // namespace nadir
