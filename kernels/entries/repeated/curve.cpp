// Compiled for each curve, and for the CPU only.
#include "kernels/teams/entry.hpp"

#include "kernels/models/errors/likelihood.hpp"

namespace nadir {

template struct OneCurve<NADIR_CURVE, NADIR_EFFECTS>::On<TargetTeam<float>>;
template struct OneCurve<NADIR_CURVE, NADIR_EFFECTS>::On<TargetTeam<double>>;

}  // namespace nadir
