#include "host/analysis/check/annotate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

struct MrdEntry {
  double percent = 0;
  bool below = false;
  bool has_percent_sign = false;
};

/// Whether lower-case `text` has this word, which digits may follow: "relapse2", but not "crlf2".
bool has_word(std::string_view text, std::string_view word) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && text[at] >= 'a' && text[at] <= 'z';
  };
  for (std::size_t at = text.find(word); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    const std::string_view before = text.substr(0, at);
    const bool denied = before.ends_with("no ") || before.ends_with("not ") ||
                        before.ends_with("not in ") || before.ends_with("non-");
    if (!denied && !(at > 0 && is_letter(at - 1)) && !is_letter(at + word.size())) return true;
  }
  return false;
}

class SampleReader {
 public:
  SampleReader(const Table& table, const InputOptions& input, const AnnotateOptions& options)
      : table_(table),
        options_(options),
        patient_(patient_column(table, input)),
        day_(named_column(options.columns.day, "day")),
        type_(named_column(options.columns.type, "type")),
        clinical_(named_column(options.columns.clinical, "clinical")),
        fusion_(named_column(options.columns.fusion, "fusion")),
        cells_(named_column(options.columns.cells_at_remission, "cells_at_remission")) {}

  std::string patient(std::size_t row) const {
    if (is_missing(table_.cell(row, patient_)))
      table_.refuse(row, patient_, "is not a patient id; give every sample its patient");
    return std::string(table_.cell(row, patient_));
  }

  std::optional<double> day(std::size_t row) const { return table_.number(row, day_); }
  bool is_germline(std::size_t row) const {
    return has_word(lower_case(table_.cell(row, type_)), "germline");
  }

  AnnotatedSample sample(std::size_t row, double day, ResultTable& bare_entries) const {
    AnnotatedSample sample{day};
    std::optional<MrdEntry> mrd = mrd_entry(row);
    if (mrd && !mrd->has_percent_sign) {
      bare_entries.rows.push_back(
          {table_.line(row), patient(row), day, table_.cell(row, clinical_)});
      if (!options_.bare_mrd_is_percent) mrd.reset();
    }
    if (mrd && mrd->percent > 100) table_.refuse(row, clinical_, "is more than 100%; correct it");
    const bool fusion = table_.flag(row, fusion_).value_or(false);
    const bool residual = table_.flag(row, cells_).value_or(false) || mrd;
    std::tie(sample.rule, sample.burden) =
        mrd ? Rule{"mrd", convert_value(mrd->percent, 0.01)} : burden_rule(row, fusion);
    sample.censored = mrd && mrd->below;
    sample.evidence = fusion     ? options_.n.fusion
                      : residual ? options_.n.residual
                                 : options_.n.other;
    return sample;
  }

 private:
  using Rule = std::pair<const char*, double>;  // its name, and the x that it gives

  std::size_t named_column(const std::string& name, std::string_view key) const {
    return table_.require({name}, fmt::format("name it with --set annotate.columns.{}=NAME", key));
  }

  /// "MRD 0.3%", "mrd: <0,01 %", "MRD day 29: 0.3%", or a bare "mrd15".
  std::optional<MrdEntry> mrd_entry(std::size_t row) const {
    const std::string whole = lower_case(table_.cell(row, clinical_));
    if (!has_word(whole, "mrd")) return std::nullopt;
    const std::string_view text = std::string_view(whole).substr(whole.find("mrd") + 3);
    const std::size_t sign = text.find('%');
    if (sign == std::string_view::npos) {
      std::string_view rest = trimmed(text);
      const auto number = parse_number(take_digits(rest), DecimalMark::point);
      if (!number && options_.bare_mrd_is_percent)
        table_.refuse(row, clinical_, "has no MRD percentage; write it as MRD 0.3%");
      return MrdEntry{number.value_or(0)};
    }
    const std::string_view before = trimmed(text.substr(0, sign));
    const std::size_t start = before.find_last_not_of("0123456789.,") + 1;
    std::string digits(before.substr(start));
    std::ranges::replace(digits, ',', '.');  // a percentage has no thousands
    const std::string_view lead = trimmed(before.substr(0, start));
    const auto percent = parse_number(digits, DecimalMark::point);
    if (!percent || lead.ends_with('>') || lead.ends_with(">=") || lead.ends_with('-')) {
      table_.refuse(row, clinical_,
                    "has no MRD percentage that can be used; write it as MRD 0.3% or MRD <0.01%");
    }
    return MrdEntry{*percent,
                    lead.ends_with('<') || lead.ends_with("<=") || lead.ends_with("\u2264"), true};
  }

  Rule burden_rule(std::size_t row, bool fusion) const {
    const std::string type = lower_case(table_.cell(row, type_));
    if (has_word(type, "diagnosis")) return {"diagnosis", options_.x.diagnosis};
    if (has_word(type, "relapse")) return {"relapse", options_.x.relapse};
    if (has_word(lower_case(table_.cell(row, clinical_)), "cr"))
      return {"remission", options_.x.remission};
    return fusion ? Rule{"fusion", options_.x.fusion} : Rule{"other", options_.x.other};
  }

  const Table& table_;
  const AnnotateOptions& options_;
  std::size_t patient_, day_, type_, clinical_, fusion_, cells_;
};

std::map<std::string, std::string> sample_groups(const Table& table, const SampleReader& reader,
                                                 const std::string& name) {
  std::map<std::string, std::string> groups;
  const auto column = table.find({name});
  for (std::size_t row = 0; column && row < table.rows(); ++row) {
    if (is_missing(table.cell(row, *column))) continue;
    const auto& [patient, group] =
        *groups.emplace(reader.patient(row), table.cell(row, *column)).first;
    if (!same_word(group, table.cell(row, *column))) {
      table.refuse(
          row, *column,
          fmt::format(
              "differs from the '{}' in an earlier row of patient {}; give each patient one group",
              group, patient));
    }
  }
  return groups;
}

void compare_sample_groups(Annotations& annotations, const PatientTable& patients) {
  annotations.sources.push_back(patients.table().source());
  std::vector<std::string>& verdict = annotations.findings.verdict;
  const std::size_t before = verdict.size();
  for (const auto& [patient, group] : annotations.groups) {
    std::string other = "no group";
    if (patients.has_patient(patient)) {
      const Groups groups =
          patients.groups({.patients = {{patient}}}, annotations.options.columns.group);
      if (!groups.levels.empty()) other = groups.levels.front();
    }
    if (same_word(group, other)) continue;
    verdict.push_back(fmt::format("The files disagree on {}: the samples say {}, and {} says {}.",
                                  patient, group, patients.table().file(), other));
  }
  if (verdict.size() == before)
    verdict.push_back(fmt::format("The groups agree with {}.", patients.table().file()));
}

void judge_annotations(Annotations& annotations, const std::optional<PatientTable>& patients) {
  std::size_t count = 0;
  for (const auto& [patient, samples] : annotations.samples) count += samples.size();
  annotations.findings.verdict = {fmt::format("{} of {} give the series x and n.",
                                              counted(count, "sample"),
                                              counted(annotations.samples.size(), "patient"))};
  if (patients && !annotations.groups.empty()) compare_sample_groups(annotations, *patients);
  if (annotations.bare_entries.rows.empty()) return;
  annotations.findings.verdict.push_back(
      fmt::format("MRD entries with no % sign, listed in the report: {}. {}",
                  annotations.bare_entries.rows.size(),
                  annotations.options.bare_mrd_is_percent
                      ? "They are read as percentages, though they may name visits."
                      : "They may name visits, so they count for neither series."));
}

}  // namespace

Annotations annotate(const Table& samples, const std::optional<PatientTable>& patients,
                     const InputOptions& input, const AnnotateOptions& options,
                     const Context& context) {
  context.begin();
  const SampleReader reader(samples, input, options);
  std::set<std::pair<std::string, std::optional<double>>> tumour_days;
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    if (reader.day(row) && !reader.is_germline(row))
      tumour_days.emplace(reader.patient(row), reader.day(row));
  }

  Annotations annotations{.options = options,
                          .groups = sample_groups(samples, reader, options.columns.group),
                          .sources = {samples.source()}};
  std::vector<LeftOut>& left_out = annotations.findings.left_out;
  for (std::size_t row = 0; row < samples.rows(); ++row) {
    const auto day = reader.day(row);
    const std::string patient = reader.patient(row);
    if (!day) {
      left_out.push_back({samples.file(), samples.line(row), patient, "no time"});
    } else if (!options.keep_same_day_germline && reader.is_germline(row) &&
               tumour_days.contains({patient, day})) {
      left_out.push_back({samples.file(), samples.line(row), patient,
                          "a germline sample on the day of a tumour sample"});
    } else {
      annotations.samples[patient].push_back(reader.sample(row, *day, annotations.bare_entries));
    }
  }
  if (annotations.samples.empty())
    throw InputError(samples.file() + " has no sample with a day; fill in the days.");
  for (auto& [patient, own] : annotations.samples) {
    std::ranges::sort(own, {}, [](const AnnotatedSample& sample) {
      return std::tuple(sample.day, sample.burden, sample.evidence, sample.censored);
    });
  }
  judge_annotations(annotations, patients);
  return annotations;
}

}  // namespace nadir
