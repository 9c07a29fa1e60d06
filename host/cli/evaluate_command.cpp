// `nadir evaluate`: the bootstrap evaluation of progression forecasts.
#include "host/cli/input_flags.hpp"
#include "host/cli/open_result.hpp"
#include "host/cli/relapse_flags.hpp"
#include "host/options/evaluate_options.hpp"
#include "host/options/input_options.hpp"
#include "host/report/evaluate/evaluation_report.hpp"
#include "host/report/long_run/result_checkpoint.hpp"

namespace nadir {
namespace {

ExitStatus evaluate_forecasts(const Invocation& invocation) {
  Result result = open_result(invocation, evaluation_files(), resume_choice(invocation.settings));
  ResultCheckpoint checkpoint(result, invocation.settings);
  const Settings& settings = checkpoint.settings();
  const Dataset data = load_dataset(invocation.arguments.front(), read_input_options(settings));
  present(evaluate(data, read_evaluate_options(settings), checkpoint.attach(invocation.context)),
          result);
  return checkpoint.finish_result();
}

const Registration evaluate_registration(
    {.name = "evaluate",
     .arguments = {"DATA"},
     .summary = "Evaluate forecasts of progression by the bootstrap",
     .example = "nadir evaluate measurements.csv --patients patients.csv --covariates all "
                "--unit g/dL --replicates 6 --out study",
     .flags = {{{"--replicates", "evaluate.replicates", "N", "Bootstrap replicates"},
                {"--landmarks", "evaluate.landmarks", "CYCLES", "Such as 1:19, 2:18:2 or 3,6,12"},
                {"--models", "evaluate.models", "A,B", "Of linear, population and covariates"},
                {"--curve", "evaluate.curve", "NAME", "biexponential or stein-fojo"},
                {"--events", "progression.events", "A,B",
                 "Further events in the patient file, such as os for os_time and os_event"},
                {"--threshold", "evaluate.threshold", "RULE",
                 "event-rate, fixed, sensitivity or best-f1"},
                {"--training-only", "evaluate.training_only", "",
                 "Fit the training patients alone, and forecast the others as predict would"},
                {"--keep-draws", "evaluate.keep_draws", "", "Write each fit's draws to draws/"}},
               rule_flags(),
               horizon_flags(),
               input_flags(),
               patient_flags(),
               covariate_flags(),
               curve_flags(),
               sampler_flags(),
               long_run_flags(),
               output_flags()},
     .run = evaluate_forecasts});

}  // namespace
}  // namespace nadir
