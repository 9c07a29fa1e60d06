// Compiled for each number of effects, and for the CPU only.
#include "kernels/teams/entry.hpp"

#include "kernels/models/registered_curves.hpp"

namespace nadir {

template struct RegisteredCurves<NADIR_EFFECTS>::On<TargetTeam<float>>;
template struct RegisteredCurves<NADIR_EFFECTS>::On<TargetTeam<double>>;

}  // namespace nadir
