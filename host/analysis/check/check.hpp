// How the data were read, for a person to check before any model is fitted.
#pragma once

#include <string>
#include <vector>

#include "host/analysis/findings.hpp"
#include "host/data/covariates.hpp"
#include "host/data/sampling.hpp"
#include "host/engine/context.hpp"

namespace nadir {

struct CheckOptions {
  CovariateOptions covariates;
  double baseline_window = 0;  ///< days before treatment from which the curve models take values
};

struct DataCheck {
  struct Section {
    std::string title;
    std::vector<std::string> lines;
  };

  Sampling sampling;
  /// The files, the values, the sampling pattern, the covariates, and every row left out.
  std::vector<Section> sections;
  Findings findings;
};

DataCheck check(const Dataset& data, const CheckOptions& options, const Context& context = {});

}  // namespace nadir
