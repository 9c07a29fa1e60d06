// The [input], [patients], [covariates] and [limits] settings.
#include "host/options/common_options.hpp"

namespace nadir {

InputOptions read_input_options(const Settings& settings) {
  InputOptions input{.patient = settings.text("input.patient"),
                     .time = settings.text("input.time"),
                     .value = settings.text("input.value"),
                     .censored = settings.text("input.censored"),
                     .limit = settings.text("input.limit"),
                     .marker_column = settings.text("input.marker_column"),
                     .unit_column = settings.text("input.unit_column"),
                     .time_unit_column = settings.text("input.time_unit_column"),
                     .start = settings.text("input.start"),
                     .marker = settings.text("input.marker"),
                     .sheet = settings.text("input.sheet"),
                     .where = settings.texts("input.where"),
                     .unit = settings.text("input.unit"),
                     .time_unit = settings.text("input.time_unit"),
                     .study_days = settings.choice<std::optional<bool>>(
                         "input.study_days", {{"auto", {}}, {"yes", true}, {"no", false}}),
                     .detection_limit = settings.number("input.detection_limit", not_negative),
                     .suspect_codes = settings.numbers("input.suspect_codes"),
                     .encoding = settings.text("input.encoding"),
                     .limits = {.rows = settings.integer("limits.rows", {1}),
                                .patients = settings.integer("limits.patients", {1}),
                                .columns = settings.integer("limits.columns", {1}),
                                .cells = settings.integer("limits.cells", {1}),
                                .covariates = settings.number("limits.covariates", positive),
                                .file_mb = settings.number("limits.file_mb", positive),
                                .workbook_mb = settings.number("limits.workbook_mb", positive)},
                     .patients = {settings.text("patients.file"), settings.text("patients.sheet"),
                                  settings.texts("patients.where")},
                     .patients_id = settings.text("patients.patient"),
                     .labs = {settings.text("covariates.labs"), settings.text("covariates.sheet"),
                              settings.texts("covariates.where")}};
  if (!settings.text("input.date_order").empty()) {
    input.date_order = settings.choice<DateOrder>(
        "input.date_order", {{"dmy", DateOrder::day_first}, {"mdy", DateOrder::month_first}});
  }
  if (!settings.text("input.decimal").empty()) {
    input.decimal = settings.choice<DecimalMark>(
        "input.decimal", {{"point", DecimalMark::point}, {"comma", DecimalMark::comma}});
  }
  return input;
}

CovariateOptions read_covariate_options(const Settings& settings) {
  return {.use = settings.texts("covariates.use"),
          .exclude = settings.texts("covariates.exclude"),
          .categories = settings.texts("covariates.categories"),
          .breaks = settings.texts("covariates.breaks"),
          .series = settings.texts("covariates.series")};
}

Dataset load_lean_dataset(const std::string& file, const Settings& settings) {
  Dataset data = load_dataset(file, read_input_options(settings));
  if (data.labs || settings.texts("covariates.series").empty()) data.measurements.reset();
  return data;
}

}  // namespace nadir
