#include "host/io/csv_writer.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "host/data/cells.hpp"

namespace nadir {
namespace {

constexpr std::size_t csv_chunk_bytes = 1U << 16U;

/// Semicolons and tabs separate cells for some spreadsheets.
bool needs_quotes(char letter) {
  return letter == ',' || letter == '"' || letter == ';' ||
         static_cast<unsigned char>(letter) < ' ';
}

}  // namespace

CsvWriter::CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns)
    : file_(path), columns_(columns.size()) {
  row(std::span(columns));
}

void CsvWriter::raw_cell(std::string_view text) {
  if (cells_++ > 0) pending_ += ',';
  pending_ += text;
}

void CsvWriter::cell(double number) {
  if (std::isnan(number)) return raw_cell("");
  if (std::isinf(number)) return raw_cell(number > 0 ? "Inf" : "-Inf");
  if (is_whole(number)) return digits_cell(static_cast<std::int64_t>(number));
  digits_cell(number);
}

void CsvWriter::cell(float number) {
  if (!std::isfinite(number) || is_whole(number)) return cell(static_cast<double>(number));
  digits_cell(number);
}

void CsvWriter::cell(std::string_view text) {
  const bool quoted = std::ranges::any_of(text, needs_quotes);
  raw_cell(quoted ? "\"" : "");
  if (reads_as_formula(text)) pending_ += '\'';
  for (const char letter : text) {
    if (letter == '"') pending_ += '"';
    pending_ += letter;
  }
  if (quoted) pending_ += '"';
}

void CsvWriter::cell(const Datum& datum) {
  std::visit([this](const auto& held) { cell(held); }, datum.value);
}

void CsvWriter::end_row() {
  if (cells_ != columns_) throw std::logic_error("a CSV row is not as long as its header");
  cells_ = 0;
  pending_ += '\n';
  if (pending_.size() >= csv_chunk_bytes) {
    file_.write(pending_);
    pending_.clear();
  }
}

void CsvWriter::close() {
  file_.write(pending_);
  file_.close();
}

void write_csv(const std::filesystem::path& path, const ResultTable& table) {
  CsvWriter csv(path, table.columns);
  for (const auto& row : table.rows) csv.row(std::span(row));
  csv.close();
}

}  // namespace nadir
