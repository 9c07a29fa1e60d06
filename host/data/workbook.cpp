// Excel workbooks (ECMA-376), through minizip and pugixml.
#include <fmt/core.h>
#include <minizip/unzip.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <pugixml.hpp>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/large_buffers.hpp"
#include "host/data/table_builder.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

/// Some writers put a namespace prefix on every name.
std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

pugi::xml_node xml_child(pugi::xml_node parent, std::string_view name) {
  return parent.find_child([&](pugi::xml_node node) { return local_name(node.name()) == name; });
}

/// A shared or inline string, whose text may come in formatted runs.
std::string rich_text(pugi::xml_node item) {
  std::string text = xml_child(item, "t").child_value();
  for (const pugi::xml_node run : item) {
    if (local_name(run.name()) == "r") text += xml_child(run, "t").child_value();
  }
  return text;
}

struct XmlPart {
  std::string text;  // parsed in place
  pugi::xml_document document;

  pugi::xml_node root() const { return document.document_element(); }
};

class WorkbookArchive {
 public:
  WorkbookArchive(std::string file, const InputOptions& options)
      : file_(std::move(file)), options_(options), zip_(unzOpen64(file_.c_str()), unzClose) {
    if (!zip_) refuse();
  }

  /// An absent part is an empty document.
  std::unique_ptr<XmlPart> part(const std::string& name) {
    auto part = std::make_unique<XmlPart>();
    constexpr int any_case = 2;
    if (unzLocateFile(zip_.get(), name.c_str(), any_case) != UNZ_OK) return part;
    part->text = to_utf8(unpack(), "", file_);
    if (!part->document.load_buffer_inplace(part->text.data(), part->text.size(),
                                            pugi::parse_default | pugi::parse_ws_pcdata_single)) {
      refuse();
    }
    return part;
  }

  [[noreturn]] void refuse() const {
    throw InputError(file_ +
                     " is damaged, or is not an .xlsx workbook; save it again as .xlsx or CSV.");
  }

 private:
  /// minizip unpacks no more than the size that the archive declares.
  std::string unpack() {
    unz_file_info64 entry{};
    if (unzGetCurrentFileInfo64(zip_.get(), &entry, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK)
      refuse();
    unpacked_mb_ += static_cast<double>(entry.uncompressed_size) / 1e6;
    check_limit(unpacked_mb_, options_.limits.workbook_mb, "MB when unpacked", "workbook_mb",
                file_);
    if (unzOpenCurrentFile(zip_.get()) != UNZ_OK) refuse();
    std::string bytes;
    reserve_large(bytes, entry.uncompressed_size);
    std::array<char, 1U << 16U> block{};
    int count = 0;
    while ((count = unzReadCurrentFile(zip_.get(), block.data(), block.size())) > 0) {
      bytes.append(block.data(), static_cast<std::size_t>(count));
    }
    if (unzCloseCurrentFile(zip_.get()) != UNZ_OK || count < 0) refuse();
    return bytes;
  }

  std::string file_;
  const InputOptions& options_;
  std::unique_ptr<void, int (*)(unzFile)> zip_;
  double unpacked_mb_ = 0;
};

/// What a number format does to a number's meaning.
struct CellStyle {
  enum class Kind { number, date, time_of_day, percent } kind = Kind::number;
  std::size_t digits = 0;  // the format 000 shows the id 7 as 007
};

CellStyle built_in_style(unsigned id) {
  const auto within = [&](unsigned first, unsigned last) { return id >= first && id <= last; };
  if (within(9, 10)) return {CellStyle::Kind::percent};
  if (within(18, 21) || within(45, 47)) return {CellStyle::Kind::time_of_day};
  if (within(14, 22) || within(27, 36) || within(50, 58)) return {CellStyle::Kind::date};
  return {};
}

CellStyle custom_style(std::string_view code) {
  std::string symbols;  // the code without its literal text, colours and locales
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at] == '"' || code[at] == '[') {
      at = std::min(code.find(code[at] == '"' ? '"' : ']', at + 1), code.size());
    } else if (code[at] == '\\' || code[at] == '_' || code[at] == '*') {
      ++at;
    } else {
      symbols += code[at];
    }
  }
  if (symbols.find_first_of("dDyY") != std::string::npos) return {CellStyle::Kind::date};
  if (symbols.find(':') != std::string::npos) return {CellStyle::Kind::time_of_day};
  if (symbols.find('%') != std::string::npos) return {CellStyle::Kind::percent};
  const bool only_zeros = code.find_first_not_of('0') == std::string_view::npos;
  return {CellStyle::Kind::number, only_zeros ? std::min<std::size_t>(code.size(), 20) : 0};
}

/// "C7" is column 3 and row 7.
struct CellPlace {
  std::size_t column = 0;
  std::size_t row = 0;

  explicit CellPlace(std::string_view reference) {
    for (const char letter : reference.substr(0, 10)) {
      if (letter >= 'A' && letter <= 'Z')
        column = column * 26 + static_cast<std::size_t>(letter - 'A' + 1);
      if (is_digit(letter)) row = row * 10 + static_cast<std::size_t>(letter - '0');
    }
  }
};

/// Gives every row of cells that are merged downwards, such as a patient's id, the top one's text.
class MergedCells {
 public:
  explicit MergedCells(pugi::xml_node sheet) {
    for (const pugi::xml_node merge : xml_child(sheet, "mergeCells")) {
      const std::vector<std::string_view> corners = split(merge.attribute("ref").value(), ':');
      const CellPlace first(corners.front());
      last_rows_[{first.row, first.column}] = CellPlace(corners.back()).row;
    }
  }

  void fill(std::size_t row, TextRow& cells) {
    std::erase_if(open_, [&](const auto& merge) { return merge.second.first < row; });
    for (const auto& [column, merge] : open_) {
      cells.resize(std::max(cells.size(), column));
      cells[column - 1] = merge.second;
    }
    for (auto merge = last_rows_.lower_bound({row, 1});
         merge != last_rows_.end() && merge->first.first == row; ++merge) {
      const std::size_t column = merge->first.second;
      if (column <= cells.size()) open_[column] = {merge->second, cells[column - 1]};
    }
  }

 private:
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> last_rows_;  // by first row and column
  std::map<std::size_t, std::pair<std::size_t, std::string>> open_;  // last row and text, by column
};

class Workbook {
 public:
  struct Sheet {
    std::string name;
    std::string part;
    bool hidden = false;
  };

  Workbook(const Source& source, const InputOptions& options)
      : source_(source), options_(options), archive_(source.file, options) {
    list_sheets();
    const auto strings = archive_.part("xl/sharedStrings.xml");
    for (const pugi::xml_node item : strings->root()) strings_.push_back(rich_text(item));
    read_styles();
  }

  const std::vector<Sheet>& sheets() const { return sheets_; }

  Table read(const Sheet& sheet) {
    Source source = source_;
    source.notes.push_back(fmt::format("A workbook; the sheet is '{}'.", sheet.name));
    TableBuilder builder(std::move(source), TableBuilder::Layout::grid, options_);
    const auto part = archive_.part(sheet.part);
    MergedCells merged(part->root());
    std::size_t line = 0;
    TextRow cells;
    for (const pugi::xml_node row : xml_child(part->root(), "sheetData")) {
      line = row.attribute("r").as_ullong(line + 1);
      read_row(row, cells);
      merged.fill(line, cells);
      for (const std::string& cell : cells) builder.add_cell(cell);
      builder.end_row(line);
    }
    return std::move(builder).finish();
  }

 private:
  void list_sheets() {
    const auto book = archive_.part("xl/workbook.xml");
    const auto links = archive_.part("xl/_rels/workbook.xml.rels");
    const bool from_1904 = xml_child(book->root(), "workbookPr").attribute("date1904").as_bool();
    serial_of_1970_ = from_1904 ? 24107 : 25569;
    for (const pugi::xml_node sheet : xml_child(book->root(), "sheets")) {
      const auto is_id = [](pugi::xml_attribute one) { return local_name(one.name()) == "id"; };
      const char* id = sheet.find_attribute(is_id).value();
      const std::string target =
          links->root().find_child_by_attribute("Id", id).attribute("Target").value();
      sheets_.push_back({sheet.attribute("name").value(),
                         target.starts_with('/') ? target.substr(1) : "xl/" + target,
                         is_one_of(sheet.attribute("state").value(), {"hidden", "veryHidden"})});
    }
    if (sheets_.empty()) archive_.refuse();
  }

  void read_styles() {
    const auto styles = archive_.part("xl/styles.xml");
    std::map<unsigned, CellStyle> custom;
    for (const pugi::xml_node format : xml_child(styles->root(), "numFmts")) {
      custom[format.attribute("numFmtId").as_uint()] =
          custom_style(format.attribute("formatCode").value());
    }
    for (const pugi::xml_node style : xml_child(styles->root(), "cellXfs")) {
      const unsigned id = style.attribute("numFmtId").as_uint();
      styles_.push_back(custom.contains(id) ? custom[id] : built_in_style(id));
    }
  }

  void read_row(pugi::xml_node row, TextRow& cells) const {
    constexpr std::size_t excel_columns = 16384;
    cells.clear();
    std::size_t column = 0;
    for (const pugi::xml_node cell : row) {
      if (local_name(cell.name()) != "c") continue;
      column = std::max(CellPlace(cell.attribute("r").value()).column, column + 1);
      if (column > excel_columns) archive_.refuse();
      std::string text = cell_text(cell);
      if (text.empty()) continue;
      cells.resize(column);
      cells.back() = std::move(text);
    }
  }

  std::string cell_text(pugi::xml_node cell) const {
    const std::string_view type = cell.attribute("t").value();
    if (type == "inlineStr") return rich_text(xml_child(cell, "is"));
    const pugi::xml_text value = xml_child(cell, "v").text();
    if (value.empty()) {
      return type != "str" && !xml_child(cell, "f").empty() ? "#formula never calculated" : "";
    }
    if (type == "s") {
      if (value.as_ullong() >= strings_.size()) archive_.refuse();
      return strings_[value.as_ullong()];
    }
    if (type == "b") return value.as_bool() ? "TRUE" : "FALSE";
    const auto number = parse_number(value.get(), DecimalMark::point);
    if (!number || !(type.empty() || type == "n")) return value.get();
    const std::size_t style = cell.attribute("s").as_uint();
    return shown(*number, style < styles_.size() ? styles_[style] : CellStyle{});
  }

  std::string shown(double number, CellStyle style) const {
    switch (style.kind) {
      case CellStyle::Kind::date:
        return iso_date(number - serial_of_1970_);
      case CellStyle::Kind::time_of_day:
        return fmt::format("{:02.0f}:{:02.0f}", std::floor(number * 24),
                           std::fmod(number * 1440, 60));
      case CellStyle::Kind::percent:
        return number_cell(convert_value(number, 100)) + '%';
      case CellStyle::Kind::number:
        break;
    }
    std::string text = number_cell(number);
    if (text.size() < style.digits && std::all_of(text.begin(), text.end(), is_digit)) {
      text.insert(0, style.digits - text.size(), '0');
    }
    return text;
  }

  const Source& source_;
  const InputOptions& options_;
  WorkbookArchive archive_;
  std::vector<Sheet> sheets_;
  std::vector<std::string> strings_;
  std::vector<CellStyle> styles_;
  double serial_of_1970_ = 0;
};

}  // namespace

Table read_workbook(const Source& source, const InputOptions& options, const std::string& wanted,
                    std::string_view sheet_option) {
  Workbook workbook(source, options);
  std::vector<std::string> names;
  std::vector<Table> with_patients;
  std::vector<Table> others;
  for (const Workbook::Sheet& sheet : workbook.sheets()) {
    if (same_word(sheet.name, wanted) || workbook.sheets().size() == 1) return workbook.read(sheet);
    names.push_back(sheet.name);
    if (sheet.hidden || !wanted.empty()) continue;
    Table table = workbook.read(sheet);
    if (table.rows() == 0) continue;
    const bool names_patients = header_likeness(table.columns(), options).first;
    (names_patients ? with_patients : others).push_back(std::move(table));
  }
  std::vector<Table>& candidates = with_patients.empty() ? others : with_patients;
  if (candidates.size() == 1) return std::move(candidates.front());
  throw InputError(fmt::format("{} has the sheets {}; name one of them with {}.", source.file,
                               short_list(names), sheet_option));
}

}  // namespace nadir
