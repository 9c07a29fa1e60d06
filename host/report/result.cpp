#include "host/report/result.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/engine/context.hpp"
#include "host/io/draw_file.hpp"

namespace nadir {
namespace {

std::filesystem::path out_folder(const Settings& settings) {
  if (settings.text("run.out").empty()) {
    throw InputError("There is no folder for the results; add --out DIR.");
  }
  return settings.text("run.out");
}

std::string left_out_finding(const std::vector<LeftOut>& left_out) {
  const std::size_t patients = std::ranges::count(left_out, std::size_t{0}, &LeftOut::row);
  const std::size_t rows = left_out.size() - patients;
  if (left_out.empty()) return "No row or patient was left out.";
  return fmt::format("Left out: {}{}{}, listed with the reasons in run.json and the report.",
                     rows > 0 ? counted(rows, "row") : "", rows > 0 && patients > 0 ? " and " : "",
                     patients > 0 ? counted(patients, "patient") : "");
}

ResultTable left_out_table(const std::vector<LeftOut>& left_out) {
  ResultTable table{.columns = {"File", "Row", "Patient", "Reason"}, .title = "Left out"};
  for (const LeftOut& item : left_out) {
    table.rows.push_back(
        {item.file, item.row > 0 ? Datum(item.row) : Datum("all"), item.patient, item.reason});
  }
  return table;
}

ResultTable inputs_table(const std::vector<Source>& inputs) {
  ResultTable table{.columns = {"File", "Bytes", "Checksum", "How it was read"}, .title = "Inputs"};
  for (const Source& input : inputs) {
    std::string notes;
    for (const std::string& note : input.notes) notes += note + "\n";
    table.rows.push_back({input.file, input.bytes, input.checksum, notes});
  }
  return table;
}

ResultTable settings_table(const RunRecord& run) {
  ResultTable table{.columns = {"Setting", "Value", "Default"},
                    .title = "Settings that differ from the defaults",
                    .caption = "run.json holds every setting."};
  const Settings defaults;
  const Settings used = run.restore_settings();
  for (const auto& [key, value] : used.values()) {
    const bool affects_result = key != "run.threads" && key != "run.quiet" && key != "run.resume";
    if (affects_result && value != defaults.values().at(key)) {
      table.rows.push_back({key, used.text(key), defaults.text(key)});
    }
  }
  return table;
}

void add_provenance(Report& report, const RunRecord& run) {
  if (report.title.empty()) report.title = "nadir " + run.command;
  if (!run.inputs.empty()) report.findings.push_back(left_out_finding(run.left_out));
  for (auto& table :
       {left_out_table(run.left_out), inputs_table(run.inputs), settings_table(run)}) {
    if (!table.rows.empty()) report.appendix.push_back(table);
  }
}

}  // namespace

Result::Result(std::string command, const Settings& settings, const std::vector<std::string>& files,
               Resume resume)
    : run{.command = std::move(command),
          .settings = settings.values(),
          .fields = {{"seed", settings.seed()},
                     {"device", "cpu"},
                     {"instruction_set", {}},
                     {"sampler", {}}}},
      staging_(std::make_unique<Staging>(
          out_folder(settings), settings.flag("run.force") ? Existing::replace : Existing::refuse,
          resume)),
      quiet_(settings.flag("run.quiet")) {
  for (const char* name : {"run.json", "report.html", "report.json"}) staging_->require_free(name);
  for (const std::string& name : files) staging_->require_free(name);
  // These are recorded only once an analysis has used them, which is too late to refuse.
  for (const char* key : {"covariates.labs", "adherence.file"})
    staging_->require_kept(settings.text(key));
}

std::filesystem::path Result::file(const std::string& name) {
  staging_->require_free(name);
  return staging_->files() / name;
}

RowSink Result::stream(const std::string& name, const std::vector<std::string>& columns) {
  const auto csv = streams_.emplace_back(std::make_shared<CsvWriter>(file(name), columns));
  return [csv](const std::vector<Datum>& row) { csv->row(std::span(row)); };
}

Context Result::with_draw_files(Context context) {
  context.draw_sink = [this](const std::string& name) {
    return draw_files_.emplace_back(std::make_shared<DrawFile>(file(name + ".nc")));
  };
  return context;
}

void Result::close_draw_files(const Cohort& observed) {
  for (const auto& draws : draw_files_) draws->close(observed);
}

void Result::add_input(const std::filesystem::path& path) {
  if (path.empty()) return;
  const Source unread{(std::filesystem::is_directory(path) ? path / "run.json" : path).string()};
  add_sources({&unread, 1});
}

void Result::add_sources(std::span<const Source> sources) {
  for (const Source& source : sources) {
    staging_->require_kept(source.file);
    const auto known = std::ranges::find(run.inputs, source.file, &Source::file);
    if (known == run.inputs.end()) {
      run.inputs.push_back(source);
    } else if (known->checksum.empty()) {
      *known = source;
    }
  }
}

void Result::take_checksums() {
  for (Source& input : run.inputs) {
    if (input.checksum.empty()) input = checksum_input(input.file);
  }
}

void Result::add(const Findings& findings) {
  std::ranges::copy(findings.verdict, std::back_inserter(report.findings));
  std::ranges::copy(findings.shortfalls, std::back_inserter(report.shortfalls));
  std::ranges::copy(findings.left_out, std::back_inserter(run.left_out));
  for (const auto& [key, value] : findings.facts) run.fields[key] = value;
}

ExitStatus Result::finish() {
  for (const auto& csv : streams_) csv->close();
  take_checksums();
  add_provenance(report, run);
  save_report(report, staging_->files());
  draw_report(report, staging_->files());

  run.shortfalls = report.shortfalls;
  run.files = staging_->staged();
  run.fields.try_emplace("converged", report.shortfalls.empty());
  run.fields["seconds"] = std::round(staging_->seconds() * 1e4) / 1e4;
  write_run_record(run, staging_->files());
  staging_->commit();

  // Unlike fmt::print, these do not throw: a closed terminal must not fail a finished run.
  if (!quiet_) {
    for (const ResultTable& table : shown_) std::puts(terminal_text(table).c_str());
    for (const std::string& finding : report.findings) std::puts(finding.c_str());
    std::printf("Results are in %s; open %s.\n", staging_->folder().c_str(),
                (staging_->folder() / "report.html").c_str());
    std::fflush(stdout);
  }
  for (const std::string& shortfall : report.shortfalls) {
    std::fprintf(stderr, "nadir: %s\n", shortfall.c_str());
  }
  return report.shortfalls.empty() ? ExitStatus::done : ExitStatus::fell_short;
}

void redraw_report(const std::filesystem::path& folder) {
  read_run_record(folder);
  const Report report = load_report(folder);
  Staging staging(folder, Existing::amend, Resume::no);
  draw_report(report, staging.files());
  staging.commit();
}

}  // namespace nadir
