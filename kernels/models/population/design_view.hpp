// One fit's covariates and their prior, packed for kernels.
#pragma once

#include "kernels/models/population/shared.hpp"
#include "kernels/teams/call.hpp"

namespace nadir {

struct DesignView {
  int columns = 0;
  int regressions = 0;                     ///< 0 without columns
  std::array<int, max_effects> effects{};  ///< that each regression acts on
  Reals by_patient;                        ///< packs of patients, a field for each column
  Reals by_column;                         ///< packs of columns, a field for each patient
  Reals gram;     ///< X'X above its diagonal: a row for each column, padded to whole packs
  Reals squares;  ///< its diagonal
  double log_tau0 = 0;
  double sigma_power = 0;  ///< 1 if tau0 is multiplied by sigma
  double slab_shape = 1;
  double slab_scale = 1;
};

}  // namespace nadir
