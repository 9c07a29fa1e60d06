#include "kernels/teams/entry.hpp"

#include "kernels/models/biexponential.hpp"
#include "kernels/models/curve_density.hpp"

template struct nadir::Entry<nadir::CurveNuts<nadir::Biexponential>, nadir::this_target>;
template struct nadir::Entry<nadir::CurveHandover<nadir::Biexponential>, nadir::this_target>;
template struct nadir::Entry<nadir::CurveGradient<nadir::Biexponential>, nadir::this_target>;
