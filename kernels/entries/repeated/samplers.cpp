// Compiled for each number of effects that a registered curve has.
#include "kernels/teams/entry.hpp"

#include "kernels/reductions/marginal.hpp"
#include "kernels/samplers/blocked/adaptation.hpp"
#include "kernels/samplers/blocked/mode_search.hpp"
#include "kernels/samplers/blocked/sweep.hpp"
#include "kernels/samplers/curve_density.hpp"
#ifdef __CUDACC__
#include "kernels/models/registered_curves.hpp"
#endif

namespace nadir {

template struct Entry<BlockedSweeps<RegisteredCurves<NADIR_EFFECTS>>, this_target>;
template struct Entry<BlockedAdaptation<RegisteredCurves<NADIR_EFFECTS>>, this_target>;
template struct Entry<ModeSearch<RegisteredCurves<NADIR_EFFECTS>>, this_target>;
template struct Entry<MarginalLikelihoods<RegisteredCurves<NADIR_EFFECTS>>, this_target>;
template struct Entry<CurveNuts<RegisteredCurves<NADIR_EFFECTS>>, this_target>;
template struct Entry<CurveHandover<RegisteredCurves<NADIR_EFFECTS>>, this_target>;
template struct Entry<CurveGradient<RegisteredCurves<NADIR_EFFECTS>>, this_target>;

}  // namespace nadir
