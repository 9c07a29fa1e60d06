// The packed data of an Ornstein-Uhlenbeck fit, and its parameters' links and priors.
#pragma once

#include "kernels/math/lane.hpp"
#include "kernels/teams/call.hpp"

namespace nadir {

enum class OuKind { direct, latent };
enum class OuLink { identity, softplus, exp };

/// A coordinate u stands for the parameter floor + gain * link(u). Its prior is either
/// Normal(centre, 1 / root(precision)) on u, or half-normal on the parameter.
namespace ou_coordinate {
enum : int { link, floor, gain, centre, precision, half_normal_precision, fields };
}

/// A patient's values are stored less their `centre`, so that no large level cancels.
namespace ou_patient {
enum : int { first_value, centre, transitions, fields };
}
namespace ou_visit {
enum : int { gap, value, fields };
}

template <class V>
struct OuLinked {
  V value;
  V slope;
};

template <class V>
NADIR_INLINE OuLinked<V> ou_linked(V link, V u) {
  const auto is = [link](OuLink kind) { return link == V(static_cast<lane::Real<V>>(kind)); };
  const V small = lane::exp(lane::select(is(OuLink::exp), u, -lane::abs(u)));
  const V log1p = lane::select(small < V(1.0 / 256),
                               small * lane::polynomial(small, 0.2, -0.25, 1.0 / 3, -0.5, 1.0),
                               lane::log(V(1) + small));
  const V softplus = lane::max(u, V(0)) + log1p;
  const V logistic = lane::select(u < V(0), small, V(1)) / (V(1) + small);
  return {lane::select(is(OuLink::softplus), softplus, lane::select(is(OuLink::exp), small, u)),
          lane::select(is(OuLink::softplus), logistic, lane::select(is(OuLink::exp), small, V(1)))};
}

/// The coordinates are each group's theta, each group's sigma, then tau, mu_mean and mu_sd. Values
/// are in the unit of the priors; a draw is origin + unit * that.
struct OuView {
  OuKind kind = OuKind::direct;
  int groups = 0;
  int patients = 0;  ///< the longest series first
  double jitter = 0;
  double origin = 0;
  double unit = 1;

  Reals coordinate_fields;
  Reals patient_fields;
  Reals visits;                       ///< a row holds one visit of each patient of a pack
  const int* first_row = nullptr;     ///< of each pack, and then the number of rows
  const int* group = nullptr;         ///< of each patient, padded
  const int* members = nullptr;       ///< the patients, group by group
  const int* first_member = nullptr;  ///< of each group, and then the number of patients

  const int* coordinate_column = nullptr;  ///< in a draw; -1 for a fixed parameter
  const int* mu_column = nullptr;          ///< of each patient
  bool pointwise = false;                  ///< whether log-likelihoods follow the mu

  NADIR_INLINE int tau() const { return 2 * groups; }
  NADIR_INLINE int mu_mean() const { return 2 * groups + 1; }
  NADIR_INLINE int mu_sd() const { return 2 * groups + 2; }
  NADIR_INLINE int coordinates() const { return 2 * groups + 3; }

  /// The density's scratch has two arrays of each length, in whole packs of any width.
  NADIR_INLINE int coordinate_room() const { return (coordinates() + 31) / 32 * 32; }
  NADIR_INLINE int patient_room() const { return (patients + 31) / 32 * 32; }
  NADIR_INLINE int scratch() const { return 2 * (coordinate_room() + patient_room()); }
};

}  // namespace nadir
