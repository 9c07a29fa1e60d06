#include "host/io/draw_file.hpp"

#include <algorithm>
#include <cstdint>
#include <set>
#include <utility>

#include "host/core/built_in.hpp"
#include "host/core/parallel.hpp"

namespace nadir {
namespace {

/// The file's last chunks are stored whole, so this bounds its padding to a part of the budget.
constexpr std::size_t chunks_in_budget = 4;
constexpr const char* predictive_path = "posterior_predictive/value";

std::string arviz_group(Role role) {
  if (role == Role::statistic) return "sample_stats";
  return role == Role::log_likelihood ? "log_likelihood" : "posterior";
}

std::string arviz_path(const Variable& variable) {
  return arviz_group(variable.role) + "/" + variable.name;
}

/// ArviZ's plots need these as booleans.
bool is_arviz_flag(const Variable& variable) {
  return variable.role == Role::statistic &&
         (variable.name == "diverging" || variable.name == "reached_max_treedepth");
}

/// A scalar has no third axis.
template <class Axis>
std::vector<Axis> draw_axes(const Variable& variable, Axis chain, Axis draw, Axis element) {
  if (variable.dimension.empty()) return {chain, draw};
  return {chain, draw, element};
}

void write_draw_chunk(NetcdfWriter& file, const Variable& variable, const ArrayShape& corner,
                      std::span<const float> values) {
  if (is_arviz_flag(variable)) {
    std::vector<std::int8_t> flags(values.size());
    std::transform(values.begin(), values.end(), flags.begin(), [](float x) { return x != 0; });
    file.write_chunk(arviz_path(variable), corner, std::as_bytes(std::span(flags)));
  } else {
    file.write_chunk(arviz_path(variable), corner, std::as_bytes(values));
  }
}

void read_draw_chunk(const NetcdfWriter& file, const Variable& variable, const ArrayShape& corner,
                     std::span<float> values) {
  if (is_arviz_flag(variable)) {
    std::vector<std::int8_t> flags(values.size());
    file.read_chunk(arviz_path(variable), corner, std::as_writable_bytes(std::span(flags)));
    std::copy(flags.begin(), flags.end(), values.begin());
  } else {
    file.read_chunk(arviz_path(variable), corner, std::as_writable_bytes(values));
  }
}

void write_observed_data(NetcdfWriter& file, const Cohort& cohort) {
  std::vector<std::string> patients;
  std::vector<double> times;
  std::vector<double> values;
  std::vector<double> censored;
  for (const Patient& patient : cohort.patients) {
    for (const Visit& visit : patient.visits) {
      patients.push_back(patient.id);
      times.push_back(visit.time);
      values.push_back(visit.value);
      censored.push_back(visit.censored ? 1 : 0);
    }
  }
  file.dimension("observed_data/visit", times.size());
  file.write("observed_data/patient_id", {"visit"}, patients);
  file.write("observed_data/time", {"visit"}, times);
  file.write("observed_data/value", {"visit"}, values);
  file.write("observed_data/censored", {"visit"}, censored, Stored::boolean);
  // Not "units", on which xarray would turn the times into durations.
  file.attribute("observed_data/time", "unit", "days");
  if (!cohort.unit.empty()) file.attribute("observed_data/value", "unit", cohort.unit);
  if (!cohort.marker.empty()) file.attribute("observed_data/value", "marker", cohort.marker);
}

}  // namespace

DrawFile::DrawFile(std::filesystem::path path, std::size_t budget_bytes)
    : path_(std::move(path)), budget_bytes_(budget_bytes) {}

void DrawFile::start(const DrawLayout& layout, std::size_t chains) {
  held_.start(layout, chains);
  file_.reset();
  written_ = 0;
  flushed_ = false;
  places_.clear();
  for (std::size_t variable = 0; variable < layout.variables.size(); ++variable) {
    for (std::size_t element = 0; element < layout.variables[variable].size(); ++element) {
      places_.push_back({variable, element});
    }
  }
  const std::size_t draw_bytes = std::max<std::size_t>(1, sizeof(float) * chains * places_.size());
  chunk_draws_ = std::max<std::size_t>(1, budget_bytes_ / chunks_in_budget / draw_bytes);
}

void DrawFile::append(const DrawWindow& window) {
  const std::size_t capacity = chunks_in_budget * chunk_draws_;
  for (std::size_t first = 0; first < window.draws;) {
    if (held_.draws() == capacity) {
      write_held();
      written_ += held_.draws();
      held_.clear();
    }
    const std::size_t count = std::min(window.draws - first, capacity - held_.draws());
    held_.append_part(window, first, count);
    first += count;
  }
}

void DrawFile::create_file() {
  file_ = std::make_unique<NetcdfWriter>(path_, draws_format, draws_format_version);
  for (const Variable& variable : layout().variables) {
    file_->start_chunked(arviz_path(variable),
                         draw_axes<std::size_t>(variable, chains(), chunk_draws_, 1),
                         is_arviz_flag(variable) ? Stored::boolean : Stored::float32);
  }
}

void DrawFile::write_held() {
  if (!file_) create_file();
  for (const Variable& variable : layout().variables) {
    file_->resize_chunked(arviz_path(variable),
                          draw_axes(variable, chains(), draws(), variable.size()));
  }
  const std::size_t padded = (held_.draws() + chunk_draws_ - 1) / chunk_draws_ * chunk_draws_;
  std::vector<float> values(chains() * padded);
  std::vector<float> chunk(chains() * chunk_draws_);
  for (std::size_t column = 0; column < places_.size(); ++column) {
    const Variable& variable = layout().variables[places_[column].variable];
    held_.copy_column(column, values.data(), padded);
    for (std::size_t first = 0; first < padded; first += chunk_draws_) {
      for (std::size_t chain = 0; chain < chains(); ++chain) {
        std::copy_n(&values[chain * padded + first], chunk_draws_, &chunk[chain * chunk_draws_]);
      }
      write_draw_chunk(
          *file_, variable,
          draw_axes<std::size_t>(variable, 0, written_ + first, places_[column].element), chunk);
    }
  }
}

void DrawFile::read_written(std::size_t column, std::span<float> out) const {
  const Variable& variable = layout().variables[places_[column].variable];
  std::vector<float> chunk(chains() * chunk_draws_);
  for (std::size_t first = 0; first < written_; first += chunk_draws_) {
    read_draw_chunk(*file_, variable,
                    draw_axes<std::size_t>(variable, 0, first, places_[column].element), chunk);
    for (std::size_t chain = 0; chain < chains(); ++chain) {
      std::copy_n(&chunk[chain * chunk_draws_], std::min(chunk_draws_, written_ - first),
                  &out[chain * draws() + first]);
    }
  }
}

void DrawFile::read(std::size_t first, std::size_t count, std::span<float> out) const {
  const std::size_t size = chains() * draws();
  for (std::size_t index = 0; index < count; ++index) {
    const std::span<float> column = out.subspan(index * size, size);
    if (written_ > 0) read_written(first + index, column);
    held_.copy_column(first + index, column.data() + written_, draws());
  }
}

void DrawFile::write_remaining() {
  if (std::exchange(flushed_, true)) return;
  if (!file_) chunk_draws_ = std::max<std::size_t>(1, draws());
  write_held();
  std::set<std::string> defined;
  for (const Variable& variable : layout().variables) {
    const std::string group = arviz_group(variable.role);
    if (defined.insert(group).second) {
      file_->dimension(group + "/chain", chains());
      file_->dimension(group + "/draw", draws());
      file_->attribute(group, "inference_library", "nadir");
      file_->attribute(group, "inference_library_version", std::string(version()));
    }
    const std::string dimension = group + "/" + variable.dimension;
    if (!variable.dimension.empty() && defined.insert(dimension).second) {
      file_->dimension(dimension, variable.labels);
    }
    file_->attach(arviz_path(variable),
                  draw_axes<std::string>(variable, "chain", "draw", variable.dimension));
  }
}

void DrawFile::append_predictive(std::span<const float> values) {
  write_remaining();
  if (predicted_ == 0)
    file_->start_chunked(predictive_path, {chains(), draws(), 1}, Stored::float32);
  file_->resize_chunked(predictive_path, {chains(), draws(), predicted_ + 1});
  file_->write_chunk(predictive_path, {0, 0, predicted_++}, std::as_bytes(values));
}

void DrawFile::close(const Cohort& observed) {
  write_remaining();
  if (predicted_ > 0) {
    file_->dimension("posterior_predictive/chain", chains());
    file_->dimension("posterior_predictive/draw", draws());
    file_->dimension("posterior_predictive/visit", predicted_);
    file_->attach(predictive_path, {"chain", "draw", "visit"});
  }
  write_observed_data(*file_, observed);
  file_->close();
}

void DrawFile::flush_during(const std::function<void()>& reads) {
  // HDF5 takes one thread at a time, so reads that need the file cannot overlap the writing.
  if (written_ > 0) return reads();
  parallel_for(2, [&](std::size_t job) { job == 0 ? reads() : write_remaining(); });
}

void DrawFile::close() {
  write_remaining();
  file_->close();
}

}  // namespace nadir
