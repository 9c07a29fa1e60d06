#include "kernels/teams/entry.hpp"

#include "kernels/models/biexponential.hpp"
#include "kernels/samplers/blocked/learn.hpp"
#include "kernels/samplers/blocked/sweep.hpp"

template struct nadir::Entry<nadir::BlockedSweeps<nadir::Biexponential>, nadir::this_target>;
template struct nadir::Entry<nadir::BlockedLearning<nadir::Biexponential>, nadir::this_target>;
