#include "host/analysis/monitoring/learners/inputs.hpp"

#include <cmath>

#include "host/core/statistics.hpp"

namespace nadir::monitoring {
namespace {

/// How many steps back each value of an input set lies, the oldest first.
std::vector<std::size_t> lags_of(InputSet inputs) {
  if (inputs == InputSet::full) return {2, 1, 0};
  return {2, inputs == InputSet::skip_previous ? 0U : 1U};
}

std::vector<std::size_t> visible_columns(const Encoding& encoding, const FeatureOptions& options) {
  std::vector<std::size_t> visible;
  for (std::size_t column = 0; column < encoding.columns().size(); ++column) {
    const std::string& variable = encoding.terms()[encoding.columns()[column].term].variable;
    if (options.shows(variable)) visible.push_back(column);
  }
  return visible;
}

/// Filling a missing current value from the past would read the previous one, which is skipped.
bool reveals_skipped(std::span<const Cell> cells, std::size_t slot, InputSet inputs, Order order) {
  return inputs == InputSet::skip_previous && order == Order::split_first &&
         !cells[slot].observed && cells[slot - 1].observed;
}

}  // namespace

Adherence adherence_of(const Records& records, const FeatureOptions& options) {
  Adherence adherence;
  const double window = options.adherence_window;
  for (std::size_t patient = 0; patient < records.supplies.size(); ++patient) {
    const Supply& supply = records.supplies[patient];
    for (std::size_t slot = 0; slot < records.grid.length(patient); ++slot) {
      const double day = records.grid.forecast_day(patient, slot);
      const double end =
          options.adherence_until == AdherenceUntil::forecast ? day : records.last_day(patient);
      adherence.push_back({static_cast<float>(supply.cma9(day - window, day, end)),
                           static_cast<float>(supply.cma9(day - 2 * window, day - window, end))});
    }
  }
  return adherence;
}

std::ptrdiff_t last_known(const Grid& grid, Origin origin, InputSet inputs) {
  const auto cells = grid.of(origin.patient);
  const std::ptrdiff_t now = origin.slot;
  std::ptrdiff_t skipped = inputs == InputSet::skip_latest ? now : -1;
  if (inputs == InputSet::skip_previous) skipped = now - 1;
  for (std::ptrdiff_t slot = now; slot >= 0; --slot) {
    if (slot != skipped && cells[static_cast<std::size_t>(slot)].observed) return slot;
  }
  return -1;
}

std::vector<Origin> origins_of(const Grid& grid, const Patients& patients, InputSet inputs,
                               const Options& options) {
  std::vector<Origin> origins;
  for (const std::size_t patient : patients) {
    const auto cells = grid.of(patient);
    for (std::size_t slot = grid.first[patient]; slot < cells.size(); ++slot) {
      const Origin origin{static_cast<std::uint32_t>(patient), static_cast<std::uint32_t>(slot)};
      if ((cells[slot].observed || options.origins == Cells::all) &&
          !reveals_skipped(cells, slot, inputs, options.order) &&
          last_known(grid, origin, inputs) >= 0) {
        origins.push_back(origin);
      }
    }
  }
  return origins;
}

double value_ahead(const Grid& grid, const Series& series, Origin origin, std::size_t horizon) {
  const std::size_t slot = origin.slot + horizon + 1;
  return slot < grid.length(origin.patient) ? series[grid.cell(origin.patient, slot)] : undefined;
}

Inputs inputs_at(const Prepared& data, std::size_t imputation, std::span<const Origin> origins,
                 InputSet inputs, const FeatureOptions& options) {
  const Grid& grid = data.records.grid;
  const auto lags = lags_of(inputs);
  const auto columns = visible_columns(data.encoding, options);
  const std::size_t statics =
      2 + (options.visit_inputs ? 2 : 0) + (data.adherence.empty() ? 0 : 2) + columns.size();
  Inputs rows{statics, lags.size()};
  rows.values.resize(origins.size() * rows.width());
  rows.anchors.reserve(origins.size());
  float* next = rows.values.data();
  const auto put = [&](double value) { *next++ = static_cast<float>(value); };

  for (const Origin origin : origins) {
    const auto cells = grid.of(origin.patient);
    const std::size_t start = grid.starts[origin.patient];
    const double* values = &data.completed[imputation][start];
    const auto last = static_cast<std::size_t>(last_known(grid, origin, inputs));
    const double anchor = values[options.visit_inputs ? last : origin.slot - lags.back()];
    rows.anchors.push_back(anchor);
    put(anchor);
    put(std::log(static_cast<float>(origin.slot + 1)));
    if (options.visit_inputs) {
      put(data.standardiser.undetected(cells[last]) ? 1 : 0);
      put(grid.day(origin.slot) - cells[last].time);
    }
    if (!data.adherence.empty()) {
      for (const float share : data.adherence[start + origin.slot]) put(share);
    }
    for (const std::size_t column : columns) {
      put(data.design.values[origin.patient * data.design.columns.size() + column]);
    }
    for (const std::size_t lag : lags) {
      const bool followed = origin.slot >= grid.first[origin.patient] + lag;
      put(followed ? values[origin.slot - lag] - anchor : 0);
      put(options.visit_inputs && followed && cells[origin.slot - lag].observed ? 1 : 0);
    }
  }
  return rows;
}

}  // namespace nadir::monitoring
