// The figures of `fit ou`.
#pragma once

#include "host/analysis/ou/ou_study.hpp"
#include "host/report/figure.hpp"

namespace nadir {

Figure ou_group_figure(const OuStudy& study);
Figure ou_pairwise_figure(const OuStudy& study);
Figure ou_check_figure(const OuStudy& study);
Figure ou_baseline_figure(const OuStudy& study);
Figure ou_patient_figure(const OuStudy& study);
Figure ou_sampling_figure(const OuStudy& study);
/// A second marker over time, and against the modelled one on the days that have both.
Figure ou_companion_figure(const OuStudy& study);

}  // namespace nadir
