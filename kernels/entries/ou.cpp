#include "kernels/teams/entry.hpp"

#include "kernels/models/ou/density.hpp"
#include "kernels/models/ou/predictive.hpp"
#include "kernels/samplers/nuts.hpp"

namespace nadir {

static_assert(ou_level_move >= nuts_moves);

struct OuNuts : Nuts<OuDensity> {
  static constexpr int block_threads = 64;
};

template struct Entry<OuNuts, this_target>;
template struct Entry<OuPredictive, this_target>;

}  // namespace nadir
