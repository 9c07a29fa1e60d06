// `nadir simulate cml`: a cohort under irregular BCR::ABL1 monitoring.
#include "host/analysis/monitoring/outputs.hpp"
#include "host/cli/open_result.hpp"

namespace nadir {
namespace {

ExitStatus simulate_cml(const Invocation& invocation) {
  const monitoring::CmlScenario scenario(invocation.settings);
  Result result =
      open_result(invocation, {"measurements.csv", "patients.csv", "dispensings.csv", "truth.csv"});
  write_cml_cohort(scenario, result);
  return result.finish();
}

const Registration simulate_cml_registration(
    {.name = "simulate",
     .models = {"cml"},
     .summary = "Simulate a cohort",
     .example = "nadir simulate cml --size 510 --out cohort",
     .flags = {{{"--size", "simulate.cml.size", "N", "Patients"},
                {"--years", "simulate.cml.years", "N", "The longest follow-up"}},
               output_flags()},
     .run = simulate_cml});

}  // namespace
}  // namespace nadir
