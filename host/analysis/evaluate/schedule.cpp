#include "host/analysis/evaluate/schedule.hpp"

#include <algorithm>
#include <cmath>

#include "host/models/forecast/correction.hpp"
#include "host/models/forecast/history_risks.hpp"

namespace nadir {
namespace {

/// A patient's whole record, as far as a replay may use it.
struct ReplayRecord {
  ReplayRecord(const ProgressionRule& rule, const Patient& whole)
      : patient(whole), standing(standing_at(rule, whole)) {
    const auto flagged = std::ranges::find_if(whole.visits, &Visit::baseline);
    const double start =
        std::max(0.0, (flagged == whole.visits.end() ? whole.visits.front() : *flagged).time);
    for (const auto* visits : {&whole.visits, &whole.partial_sums}) {
      for (const Visit& visit : *visits) days.push_back(visit.time);
    }
    std::ranges::sort(days);
    days.erase(std::unique(days.begin(), days.end()), days.end());
    days.erase(std::ranges::upper_bound(days, std::max(start, usable_until(rule))), days.end());
    days.erase(days.begin(), std::ranges::upper_bound(days, start) - 1);
  }

  /// A fall after progression may be the work of the next treatment, which a schedule that had not
  /// yet found the progression would not have started.
  double usable_until(const ProgressionRule& rule) const {
    if (!standing.progression) return INFINITY;
    double last = standing.progression->confirmed;
    for (const Assessment& day : assessments(rule, patient)) {
      if (day.time <= last) continue;
      if (day.course.high_values == 0) break;
      last = day.course.last_high;
    }
    return last;
  }

  /// The place in `days` of the last that is no later than `day`.
  std::ptrdiff_t last_by(double day) const {
    return std::ranges::upper_bound(days, day) - days.begin() - 1;
  }

  /// Adds the records of the days (after, until] to `history`.
  void reveal(Patient& history, double after, double until) const {
    for (const auto list : {&Patient::visits, &Patient::partial_sums}) {
      const std::vector<Visit>& all = patient.*list;
      (history.*list)
          .insert((history.*list).end(), std::ranges::upper_bound(all, after, {}, &Visit::time),
                  std::ranges::upper_bound(all, until, {}, &Visit::time));
    }
  }

  const Patient& patient;
  Standing standing;
  std::vector<double> days;  ///< from the baseline, which every schedule knows with all before it
};

/// One patient under one schedule. The record's days place the visits; the values of those that are
/// passed over serve only to score it.
class PatientReplay {
 public:
  PatientReplay(const ProgressionRule& rule, const ReplayRecord& record, double leeway)
      : rule_(rule), record_(record), leeway_(leeway), history_{.id = record.patient.id} {
    record.reveal(history_, -INFINITY, day());
    standing_ = standing_at(rule, history_);
    finished_ = standing_.progression.has_value();
  }

  bool running() const { return !finished_; }
  /// Past the last visit, a gap matters only to a progression that has yet to be found.
  bool needs_advice() const {
    return standing_.high_values == 0 && (!at_end() || record_.standing.progression);
  }
  const Patient& history() const { return history_; }
  double day() const { return record_.days[place_]; }
  const ReplayOutcome& outcome() const { return outcome_; }

  void test_after(double gap) {
    // The last visit must not stand for a later one: a record often ends because of progression.
    if (at_end() || day() + gap > record_.days.back()) return end_with_record(gap);
    const std::ptrdiff_t next = std::max(place_ + 1, record_.last_by(day() + gap * (1 + leeway_)));
    record_.reveal(history_, record_.days[next - 1], record_.days[next]);
    place_ = next;
    outcome_.days.push_back(day());
    ++outcome_.tests;
    standing_ = standing_at(rule_, history_);
    if (standing_.progression) end_with_finding(day());
  }

 private:
  bool at_end() const { return place_ + 1 == std::ssize(record_.days); }

  /// An early finding earns no credit, in days or in tests.
  void end_with_finding(double found) {
    const auto& truth = record_.standing.progression;
    const double confirmed = truth ? truth->confirmed : INFINITY;
    if (truth) outcome_.delay = std::max(0.0, found - confirmed);
    outcome_.premature = found < confirmed;
    outcome_.recorded_tests = static_cast<double>(record_.last_by(std::min(found, confirmed)));
    finished_ = true;
  }

  void end_with_record(double gap) {
    if (record_.standing.progression) return end_with_finding(infer_finding(gap));
    // Otherwise the tail of every record would be watched for nothing.
    if (!at_end()) outcome_.tests += (record_.days.back() - day()) / gap;
    outcome_.recorded_tests = static_cast<double>(record_.days.size() - 1);
    finished_ = true;
  }

  /// The day of confirmation, if the marker stays up and confirming takes as long as it really did.
  double infer_finding(double gap) {
    const std::vector<double>& days = record_.days;
    outcome_.inferred = true;
    double found = day();
    double high_values = standing_.high_values;
    if (high_values == 0) {
      if (days.size() > 1 && at_end()) gap = std::max(gap, day() - days[place_ - 1]);
      Patient with_last = history_;
      if (!at_end()) record_.reveal(with_last, days[days.size() - 2], days.back());
      outcome_.missed = standing_at(rule_, with_last).high_values == 0;
      const double gaps = outcome_.missed ? 2 : 1;
      found += gaps * gap;
      outcome_.tests += gaps;
      high_values = 1;
    }
    const double needed = rule_.high_values;
    if (needed <= 1) return found;
    const double confirmations = std::max(1.0, needed - high_values);
    const Standing& real = record_.standing;
    outcome_.tests += confirmations;
    return found + confirmations * (real.progression->confirmed - real.first_high) / (needed - 1);
  }

  const ProgressionRule& rule_;
  const ReplayRecord& record_;
  double leeway_;
  Patient history_;
  Standing standing_;
  std::ptrdiff_t place_ = 0;  ///< in the record's days, of the last visit taken
  bool finished_ = false;
  ReplayOutcome outcome_;
};

bool same_history(const AdviceRequest& one, const AdviceRequest& other) {
  const auto same_days = [&](auto list) {
    return std::ranges::equal(one.history->*list, other.history->*list, {}, &Visit::time,
                              &Visit::time);
  };
  return one.patient == other.patient && same_days(&Patient::visits) &&
         same_days(&Patient::partial_sums);
}

}  // namespace

Adviser fixed_adviser() {
  return [](std::span<const AdviceRequest> requests) {
    std::vector<double> gaps;
    for (const AdviceRequest& request : requests) gaps.push_back(request.level);
    return gaps;
  };
}

Adviser curve_adviser(const QuickModel& quick, const Correction& correction,
                      ForecastSettings forecast, const Context& context) {
  forecast.crossing = true;
  return [&quick, &correction, &context, forecast](std::span<const AdviceRequest> requests) {
    // Limits that have led to the same visits share a forecast.
    const auto is_new = [&](std::size_t i) {
      return i == 0 || !same_history(requests[i - 1], requests[i]);
    };
    std::vector<Member> histories;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (is_new(i))
        histories.push_back({requests[i].history, requests[i].day, static_cast<std::uint32_t>(i)});
    }
    const std::vector<Risk> curves =
        history_risks(quick, correction.curve_forecast(forecast), histories, context);
    std::vector<double> gaps;
    auto curve = curves.begin();
    Risk risk;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const auto& [patient, history, day, limit] = requests[i];
      if (is_new(i)) risk = correction.apply(*curve++, forecast, *history, day);
      gaps.push_back(safe_gap(risk, standing_at(forecast.rule, *history), forecast, limit));
    }
    return gaps;
  };
}

std::vector<std::vector<ReplayOutcome>> replay_schedules(const ProgressionRule& rule,
                                                         std::span<const Patient* const> patients,
                                                         std::span<const double> levels,
                                                         double leeway, const Adviser& adviser) {
  std::vector<ReplayRecord> records;
  for (const Patient* patient : patients) records.emplace_back(rule, *patient);
  std::vector<PatientReplay> replays;
  for (const ReplayRecord& record : records) {
    for (std::size_t i = 0; i < levels.size(); ++i) replays.emplace_back(rule, record, leeway);
  }
  // In rounds, since many histories are forecast much faster together.
  for (;;) {
    std::vector<AdviceRequest> requests;
    std::vector<PatientReplay*> waiting;
    for (std::size_t i = 0; i < replays.size(); ++i) {
      PatientReplay& replay = replays[i];
      const double level = levels[i % levels.size()];
      while (replay.running() && (level == 0 || !replay.needs_advice())) replay.test_after(0);
      if (!replay.running()) continue;
      requests.push_back({i / levels.size(), &replay.history(), replay.day(), level});
      waiting.push_back(&replay);
    }
    if (requests.empty()) break;
    const std::vector<double> gaps = adviser(requests);
    for (std::size_t i = 0; i < waiting.size(); ++i) waiting[i]->test_after(gaps.at(i));
  }
  std::vector<std::vector<ReplayOutcome>> outcomes(levels.size());
  for (std::size_t i = 0; i < replays.size(); ++i)
    outcomes[i % levels.size()].push_back(replays[i].outcome());
  return outcomes;
}

}  // namespace nadir
