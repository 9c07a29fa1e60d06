// What became of each patient in the window after a landmark, and the weight that this carries.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "host/data/dataset.hpp"
#include "host/models/progression.hpp"

namespace nadir {

/// A patient's whole follow-up.
struct FollowUp {
  std::vector<double> days;          ///< of the assessments
  std::optional<Progression> event;  ///< marker progression or a further event, whichever is first
  bool further = false;              ///< whether it is a further event
  double clear_until = 0;            ///< no progression can come to be dated up to this day
};

/// For each patient of `cohort`, the day of the first of these events of the patient table. Missing
/// ones are told in `notes`.
std::vector<std::optional<double>> first_further_events(const Dataset& data, const Cohort& cohort,
                                                        const std::vector<std::string>& names,
                                                        std::vector<std::string>& notes);

/// `further_event` is the day of the first of any events besides marker progression.
FollowUp follow_up(const ProgressionRule& rule, const Patient& patient,
                   std::optional<double> further_event = {});

/// (landmark, end], in days.
struct ForecastWindow {
  double landmark = 0;
  double end = 0;
};

enum class LostPatients { weighted, any_visit };

enum class WindowStatus : std::uint8_t {
  no_value,           ///< up to the landmark
  progressed_before,  ///< confirmed by the landmark
  left_before,        ///< not followed after it
  event,
  no_event,
  censored,  ///< lost within the window
};

std::string_view status_name(WindowStatus status);

struct WindowOutcome {
  WindowStatus status = WindowStatus::no_value;
  /// 0 unless the outcome is known. NaN for all if censoring leaves the weights undefined.
  double weight = 0;

  bool at_risk() const { return status >= WindowStatus::event; }
  bool known() const { return status == WindowStatus::event || status == WindowStatus::no_event; }
};

/// One for each of `patients`, which index `follow_ups` and may repeat. Weights come from the
/// Kaplan-Meier estimate of censoring among those of them who are at risk.
std::vector<WindowOutcome> window_outcomes(std::span<const FollowUp> follow_ups,
                                           std::span<const std::size_t> patients,
                                           ForecastWindow window, LostPatients lost);

/// NaN if there is no event.
double event_rate(std::span<const WindowOutcome> outcomes);

/// The chance of a further event within the window, at the steady rate that these patients had.
double further_event_risk(std::span<const FollowUp> follow_ups,
                          std::span<const std::size_t> patients, ForecastWindow window);

}  // namespace nadir
