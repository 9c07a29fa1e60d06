#include "host/models/progression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

/// From the rule's unit to the data's.
double rule_factor(const RuleOptions& rule, std::string_view unit) {
  if (rule.unit.empty()) return 1;
  if (unit.empty()) {
    throw InputError(fmt::format(
        "the progression rule '{}' needs the unit of the values; declare it, as in --unit {}.",
        rule.name, rule.unit));
  }
  const auto factor = unit_factor(rule.unit, unit);
  // PSA in ng/mL converts to g/dL, and under the default rule could then never progress.
  if (factor && !rule.chosen && (*factor < 1 || *factor > 10)) {
    throw InputError(fmt::format(
        "the values are in {}, and the default progression rule is for M protein in {}; name the "
        "rule with --rule imwg, recist, psa, mmr or custom.",
        unit, rule.unit));
  }
  if (factor) return *factor;
  throw InputError(fmt::format(
      "the values are in {}, and the progression rule '{}' is stated in {}; check --unit, or "
      "choose another rule with --rule imwg, recist, psa, mmr or custom.",
      unit, rule.name, rule.unit));
}

enum ImwgAssay : std::size_t { serum, urine, light_chains };

std::optional<ImwgAssay> assay_named_by(std::string_view marker) {
  std::string name = lower_case(marker);
  std::erase_if(name, [](char letter) { return letter < 'a' || letter > 'z'; });
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return name.find(word) != name.npos; });
  };
  if (has({"urin", "upep", "bencejones"})) return urine;
  if (has({"flc", "lightchain", "freekappa", "freelambda"})) return light_chains;
  if (has({"mprot", "mspike", "mcomponent", "paraprot", "monoclonal", "spep"})) return serum;
  return std::nullopt;
}

/// Empty for a unit such as mg/dL, in which laboratories report both M protein and light chains.
std::optional<ImwgAssay> assay_measured_in(std::string_view unit) {
  if (unit_factor(unit, "mg/24 h")) return urine;
  const std::optional<double> mg_per_litre = unit_factor(unit, "mg/L");
  if (!mg_per_litre || *mg_per_litre > 500) return serum;
  return *mg_per_litre < 5 ? std::optional(light_chains) : std::nullopt;
}

double day_sampled(const Visit& visit) { return visit.time - visit.days_early; }

std::span<const Visit> up_to(std::span<const Visit> visits, double day) {
  return {visits.begin(),
          std::ranges::partition_point(visits, [&](const Visit& at) { return at.time <= day; })};
}

Reading<double> reading_of(const ProgressionRule& rule, const Visit& visit) {
  const bool as_reported = rule.records == ProgressionRule::Records::from_baseline;
  return visit.censored || (as_reported && visit.taken_as_exact)
             ? Reading<double>::below(rule, visit.value)
             : Reading<double>::measured(visit.value);
}

struct DayResult {
  double day = 0;
  Reading<double> reading;
};

/// The flagged value, else the last up to day 0; null if there is neither. Of several flags, as in
/// a trial with a second period, it is the last up to day 0 or else the first.
const Visit* baseline_of(std::span<const Visit> visits) {
  const std::span<const Visit> before = up_to(visits, 0);
  const auto flagged = std::mem_fn(&Visit::baseline);
  if (const auto at = std::find_if(before.rbegin(), before.rend(), flagged); at != before.rend())
    return &*at;
  if (const auto at = std::ranges::find_if(visits, flagged); at != visits.end()) return &*at;
  return before.empty() ? nullptr : &before.back();
}

/// One for each day with values, from the baseline on.
std::vector<DayResult> results_by_day(const ProgressionRule& rule, std::span<const Visit> visits) {
  const bool as_reported = rule.records == ProgressionRule::Records::from_baseline;
  const Visit* baseline = as_reported ? baseline_of(visits) : nullptr;
  std::vector<DayResult> results;
  for (const Visit& visit : visits) {
    const double day = as_reported ? day_sampled(visit) : visit.time;
    if (baseline != nullptr) {
      const double start = day_sampled(*baseline);
      if (day < start || (day == start && baseline->baseline && !visit.baseline)) continue;
    }
    const Reading<double> reading = reading_of(rule, visit);
    if (std::isnan(reading.least)) continue;
    if (results.empty() || results.back().day != day) results.push_back({day, reading});
    Reading<double>& lowest = results.back().reading;
    lowest = {std::min(lowest.least, reading.least), std::min(lowest.most, reading.most)};
  }
  return results;
}

/// On the days that have no whole sum.
void add_partial_sums(std::span<const Visit> sums, std::vector<DayResult>& results) {
  for (const Visit& sum : sums) {
    const auto at = std::ranges::lower_bound(results, sum.time, {}, &DayResult::day);
    if (sum.censored || (at != results.end() && at->day == sum.time)) continue;
    results.insert(at, {sum.time, Reading<double>::partial(sum.value)});
  }
}

std::string describe_reading(const ProgressionRule& rule) {
  using BelowLimit = ProgressionRule::BelowLimit;
  if (rule.kind == ProgressionRule::Kind::loss_of_response)
    return "a detection limit above that level proves neither";
  const bool from_baseline = rule.records == ProgressionRule::Records::from_baseline;
  return fmt::format(
      "the nadir is the lowest {}value {}, and {}",
      rule.nadir == ProgressionRule::Nadir::confirmed ? "confirmed " : "",
      from_baseline ? "from the baseline on" : "that was fitted",
      rule.below_limit == BelowLimit::present
          ? "a lesion too small to measure counts as its limit; a partial sum can prove "
            "progression but is never a nadir"
      : rule.below_limit == BelowLimit::limit
          ? "a result below a limit counts as the limit but is never high"
          : "a result below a limit counts as 0");
}

}  // namespace

RuleOptions RuleOptions::for_marker(std::string_view marker, std::string_view values_unit) const {
  if (assays.empty()) return *this;
  const std::optional<ImwgAssay> named = assay_named_by(marker);
  // By default a unit alone shows nothing, since other markers share it.
  if (!chosen && named.value_or(serum) == serum) return assays.at(serum);
  std::optional<ImwgAssay> assay = assay_measured_in(values_unit);
  if (named && assay != urine) assay = named;
  if (!assay) {
    throw InputError(fmt::format(
        "values in {} may be serum M protein or free light chains, whose IMWG rules differ; say "
        "which with --rule imwg-serum or --rule imwg-light-chains.",
        values_unit));
  }
  RuleOptions rule = assays.at(*assay);
  rule.chosen = true;
  return rule;
}

ProgressionRule RuleOptions::in_unit(std::string_view values_unit, std::string_view marker) const {
  if (!assays.empty()) return for_marker(marker, values_unit).in_unit(values_unit);
  const double factor = rule_factor(*this, values_unit);
  ProgressionRule rule = stated;
  for (double* amount : {&rule.rise, &rule.large_nadir, &rule.large_rise, &rule.level}) {
    *amount *= factor;
  }
  return rule;
}

std::string describe_rule(const ProgressionRule& rule, std::string_view unit) {
  const auto amount = [&](double value) {
    return fmt::format("{:g}{}{}", value, unit.empty() || unit == "%" ? "" : " ", unit);
  };
  std::string text =
      rule.high_values == 1 ? "one value" : fmt::format("{} consecutive values", rule.high_values);
  if (rule.kind == ProgressionRule::Kind::loss_of_response) {
    text += fmt::format(" above {} after a value at or below it", amount(rule.level));
  } else {
    text += fmt::format(" {} {} above the nadir and {}{:g} times it",
                        rule.rise_exceeded ? "over" : "at least", amount(rule.rise),
                        rule.rise_exceeded ? "at least " : "", rule.ratio);
  }
  if (std::isfinite(rule.large_nadir)) {
    text += fmt::format(" (or {} above a nadir of {} or more)", amount(rule.large_rise),
                        amount(rule.large_nadir));
  }
  if (rule.reappearance) text += " (or any value above 0 after a nadir of 0)";
  if (rule.flare_until > 0) text += fmt::format(", after day {:g}", rule.flare_until);
  if (rule.confirm_after > 0)
    text += fmt::format(", with {:g} days or more from the first to the last", rule.confirm_after);
  if (rule.high_values > 1) {
    text += rule.dating == ProgressionRule::Dating::first ? ", dated at the first of them"
                                                          : ", dated at the confirming value";
  }
  return text + "; " + describe_reading(rule);
}

std::vector<Assessment> assessments(const ProgressionRule& rule, const MarkerRecords& records,
                                    double cutoff) {
  std::vector<DayResult> results = results_by_day(rule, up_to(records.visits, cutoff));
  if (rule.records == ProgressionRule::Records::from_baseline)
    add_partial_sums(up_to(records.partial_sums, cutoff), results);
  std::vector<Assessment> days;
  days.reserve(results.size());
  Course<double> course;
  for (const auto& [sampled, reading] : results) {
    const double day = std::max(sampled, 0.0);
    const bool whole = std::isfinite(reading.most);
    if (!whole && reading.least <= course.high_line(rule, day)) continue;
    course.assess(rule, day, reading);
    if (!days.empty() && days.back().time == day) days.pop_back();
    days.push_back({day, whole ? reading.most : reading.least, course});
  }
  return days;
}

Standing standing_at(const ProgressionRule& rule, const MarkerRecords& records, double cutoff) {
  Course<double> course;
  std::optional<Progression> progression;
  for (const Assessment& day : assessments(rule, records, cutoff)) {
    course = day.course;
    if (!course.confirmed(rule)) continue;
    progression = {course.date(rule, day.time), day.time};
    break;
  }
  std::optional<double> last_visit;
  for (const auto known : {up_to(records.visits, cutoff), up_to(records.partial_sums, cutoff)}) {
    if (!known.empty()) last_visit = std::max(last_visit, std::optional(known.back().time));
  }
  return {course, last_visit, progression};
}

double high_threshold(const ProgressionRule& rule, double nadir) { return high_above(rule, nadir); }

double frozen_threshold(ProgressionRule rule, double nadir) {
  rule.large_nadir = never<double>();
  return high_above(rule, nadir);
}

}  // namespace nadir
