#include "host/analysis/evaluate/replicate_result.hpp"

namespace nadir {
namespace {

using DatumRow = std::vector<Datum>;

template <class Held>
Held cell_as(const DatumRow& row, std::size_t column) {
  return std::get<Held>(row.at(column).value);
}

DatumRow number_row(const std::vector<double>& numbers) { return {numbers.begin(), numbers.end()}; }

std::vector<double> row_numbers(const DatumRow& row) {
  std::vector<double> numbers;
  numbers.reserve(row.size());
  for (const Datum& cell : row) numbers.push_back(std::get<double>(cell.value));
  return numbers;
}

std::optional<FitRecord> fit_record_of(const DatumRow& row) {
  if (row.empty()) return std::nullopt;
  const auto number = [&](std::size_t column) { return cell_as<double>(row, column); };
  const auto text = [&](std::size_t column) { return cell_as<std::string>(row, column); };
  return FitRecord{cell_as<bool>(row, 0),
                   number(1),
                   number(2),
                   number(3),
                   number(4),
                   number(5),
                   number(6),
                   number(7),
                   number(8),
                   text(9),
                   text(10),
                   text(11),
                   text(12)};
}

}  // namespace

std::vector<std::string> FitRecord::columns() {
  return {"converged", "r_hat",       "ess_bulk", "ess_tail", "mcse",      "draws",    "thin",
          "retunes",   "divergences", "error",    "sampler",  "precision", "shortfall"};
}

std::vector<Datum> FitRecord::row() const {
  return {converged, r_hat,       ess_bulk, ess_tail, mcse,      draws,    thin,
          retunes,   divergences, error,    sampler,  precision, shortfall};
}

// A table has a row for each landmark, or for each landmark and model, along the test patients.
UnitRows ReplicateResult::to_rows() const {
  UnitRows rows;
  rows["patients"].emplace_back(test_patients.begin(), test_patients.end());
  for (const LandmarkResult& landmark : landmarks) {
    rows["training_rate"].push_back({landmark.training_rate});
    DatumRow& statuses = rows["status"].emplace_back();
    DatumRow& weights = rows["weight"].emplace_back();
    for (const WindowOutcome& outcome : landmark.outcomes) {
      statuses.emplace_back(static_cast<int>(outcome.status));
      weights.emplace_back(outcome.weight);
    }
    for (const ModelForecasts& model : landmark.models) {
      rows["probability"].push_back(number_row(model.probability));
      rows["mcse"].push_back(number_row(model.mcse));
      rows["fit"].push_back(model.fit ? model.fit->row() : DatumRow());
    }
  }
  return rows;
}

ReplicateResult ReplicateResult::from_rows(const UnitRows& rows, const EvaluateOptions& options) {
  ReplicateResult result;
  for (const Datum& id : rows.at("patients").at(0)) {
    result.test_patients.push_back(std::get<std::string>(id.value));
  }
  const std::size_t models = options.models.size();
  for (std::size_t l = 0; l < options.landmarks.size(); ++l) {
    LandmarkResult& landmark = result.landmarks.emplace_back();
    landmark.training_rate = cell_as<double>(rows.at("training_rate").at(l), 0);
    const std::vector<double> statuses = row_numbers(rows.at("status").at(l));
    const std::vector<double> weights = row_numbers(rows.at("weight").at(l));
    for (std::size_t i = 0; i < result.test_patients.size(); ++i) {
      landmark.outcomes.push_back({static_cast<WindowStatus>(statuses.at(i)), weights.at(i)});
    }
    for (std::size_t row = l * models; row < (l + 1) * models; ++row) {
      landmark.models.push_back({row_numbers(rows.at("probability").at(row)),
                                 row_numbers(rows.at("mcse").at(row)),
                                 fit_record_of(rows.at("fit").at(row))});
    }
  }
  return result;
}

}  // namespace nadir
