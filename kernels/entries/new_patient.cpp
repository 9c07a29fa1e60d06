#include "kernels/teams/entry.hpp"

#include "kernels/forecast/new_patient.hpp"

template struct nadir::Entry<nadir::NewPatientKernel, nadir::this_target>;
