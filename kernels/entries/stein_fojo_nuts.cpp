#include "kernels/teams/entry.hpp"

#include "kernels/models/curve_density.hpp"
#include "kernels/models/stein_fojo.hpp"

template struct nadir::Entry<nadir::CurveNuts<nadir::SteinFojo>, nadir::this_target>;
template struct nadir::Entry<nadir::CurveHandover<nadir::SteinFojo>, nadir::this_target>;
template struct nadir::Entry<nadir::CurveGradient<nadir::SteinFojo>, nadir::this_target>;
