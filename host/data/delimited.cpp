// CSV and TSV, through libcsv.
#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <exception>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/table_builder.hpp"

namespace nadir {
namespace {

struct Separator {
  char letter;
  std::string_view name;
};

/// Sends the cells of delimited text to a sink with add_cell and end_row.
template <class Sink>
class CellStream {
 public:
  CellStream(char separator, Sink& sink) : sink_(sink), separator_(separator) {
    csv_init(&parser_, strict);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    csv_set_blk_size(&parser_, block_bytes);
  }
  CellStream(const CellStream&) = delete;
  CellStream& operator=(const CellStream&) = delete;
  ~CellStream() { csv_free(&parser_); }

  /// False at a quoted cell that does not end properly, which could swallow whole rows.
  bool feed(std::string_view text) {
    while (!text.empty()) {
      const std::string_view block = text.substr(0, block_bytes);
      std::size_t used = parse(block);
      if (used < block.size()) {
        if (parser_.quoted != 0 || csv_error(&parser_) != CSV_EPARSE) return false;
        // A quote inside an unquoted cell, as in 2" wide, is only text.
        csv_set_opts(&parser_, CSV_REPALL_NL);
        used += parse(text.substr(used, 1));
        csv_set_opts(&parser_, strict);
      }
      text.remove_prefix(used);
    }
    return true;
  }

  bool finish() {
    const int status = csv_fini(&parser_, on_cell, on_row, this);
    if (failure_) std::rethrow_exception(failure_);
    return status == 0;
  }

  std::size_t line() const { return line_; }

 private:
  static constexpr unsigned char strict = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL;
  static constexpr std::size_t block_bytes = 1U << 16U;

  std::size_t parse(std::string_view block) {
    const std::size_t used = csv_parse(&parser_, block.data(), block.size(), on_cell, on_row, this);
    if (failure_) std::rethrow_exception(failure_);
    return used;
  }

  /// Exceptions must not pass through C.
  template <class Step>
  void guarded(Step step) noexcept {
    try {
      if (!failure_) step();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  static void on_cell(void* text, std::size_t size, void* context) {
    auto& stream = *static_cast<CellStream*>(context);
    stream.after_return_ = false;
    if (size == 0 && stream.separator_ == ' ') return;  // spaces that align columns
    stream.guarded([&] { stream.sink_.add_cell({static_cast<const char*>(text), size}); });
  }

  static void on_row(int ending, void* context) {
    auto& stream = *static_cast<CellStream*>(context);
    const bool ends_crlf = ending == '\n' && stream.after_return_;
    stream.after_return_ = ending == '\r';
    if (!ends_crlf) stream.guarded([&] { stream.sink_.end_row(stream.line_++); });
  }

  csv_parser parser_{};
  Sink& sink_;
  char separator_;
  std::size_t line_ = 1;
  bool after_return_ = false;
  std::exception_ptr failure_;
};

/// How like a header the likeliest of the rows is.
struct HeaderScore {
  const InputOptions& options;
  Likeness best;
  TextRow row;

  void add_cell(std::string_view text) { row.emplace_back(trimmed(text)); }
  void end_row(std::size_t /*line*/) {
    best = std::max(best, header_likeness(row, options));
    row.clear();
  }
};

Separator find_separator(std::string_view text, const InputOptions& options) {
  constexpr std::array<Separator, 5> separators{
      {{'\t', "tabs"}, {';', "semicolons"}, {',', "commas"}, {'|', "bars"}, {' ', "spaces"}}};
  std::array<Likeness, separators.size()> scores{};
  text = text.substr(0, 1U << 20U);
  // Line by line, so that stray quotes in a title cannot hide the header.
  for (std::size_t row = 0; row < header_search_rows && !text.empty(); ++row) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(std::min(text.find_first_not_of("\r\n", line.size()), text.size()));
    for (std::size_t index = 0; index < separators.size(); ++index) {
      HeaderScore score{options, scores[index]};
      CellStream stream(separators[index].letter, score);
      if (!stream.feed(line) || !stream.finish()) score.end_row(0);
      scores[index] = score.best;
    }
  }
  const auto* best = std::max_element(scores.begin(), scores.end() - 1);
  const bool spaces = !best->first && scores.back().first && best->second < 3;
  return spaces ? separators.back() : separators[static_cast<std::size_t>(best - scores.begin())];
}

}  // namespace

Table read_delimited(std::string bytes, Source source, const InputOptions& options) {
  const std::string file = source.file;
  const std::string whole = to_utf8(std::move(bytes), options.encoding, file);
  std::string_view text = whole;
  if (text.starts_with("\ufeff")) text.remove_prefix(3);
  std::size_t lines = 0;
  for (std::size_t at = 0; (at = text.find('\n', at) + 1) > 0;) ++lines;
  check_limit(static_cast<double>(lines) - header_search_rows, options.limits.rows, "rows", "rows",
              file);

  const Separator separator = find_separator(text, options);
  source.notes.push_back(fmt::format("Text, separated by {}.", separator.name));
  using Layout = TableBuilder::Layout;
  TableBuilder builder(std::move(source),
                       separator.letter == ';' ? Layout::semicolons : Layout::delimited, options);
  builder.reserve(text.size(), lines);
  CellStream stream(separator.letter, builder);
  if (!stream.feed(text) || !stream.finish()) {
    throw InputError(
        fmt::format("{}, row {}: a cell opens with a quote that does not close it; "
                    "close it, and double any quote inside the cell.",
                    file, stream.line()));
  }
  return std::move(builder).finish();
}

}  // namespace nadir
