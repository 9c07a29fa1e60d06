// SAS transport files and data sets, through ReadStat.
#include <fmt/core.h>
#include <readstat.h>

#include <exception>
#include <memory>

#include "host/core/errors.hpp"
#include "host/data/cells.hpp"
#include "host/data/table_builder.hpp"
#include "host/data/units.hpp"

namespace nadir {
namespace {

enum class SasNumber { plain, days, seconds };

/// SAS dates are numbers that only their display format sets apart.
SasNumber sas_number_kind(std::string_view name, std::string_view format) {
  format = format.substr(0, format.find_last_not_of("0123456789.") + 1);
  if (is_one_of(format,
                {"DATETIME", "DATEAMPM", "E8601DT", "B8601DT", "IS8601DT", "E8601DN", "NLDATM"})) {
    return SasNumber::seconds;
  }
  const bool is_date =
      is_one_of(format.substr(0, 6), {"YYMMDD", "DDMMYY", "MMDDYY"}) ||
      is_one_of(format, {"DATE", "E8601DA", "B8601DA", "IS8601DA", "WORDDATE", "WORDDATX",
                         "WEEKDATE", "WEEKDATX", "MONYY", "NLDATE", "JULIAN"}) ||
      is_one_of(name, {"ADT", "TRTSDT", "STARTDT"});
  return is_date ? SasNumber::days : SasNumber::plain;
}

struct SasReading {
  TableBuilder builder;
  TextRow names;
  std::vector<SasNumber> kinds;
  std::size_t rows = 0;
  std::exception_ptr failure;

  std::string cell(readstat_value_t value, std::size_t column) const {
    constexpr double days_from_1960_to_1970 = 3653;
    constexpr double seconds_per_day = 86400;
    if (readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING) {
      const char* text = readstat_string_value(value);
      return text != nullptr ? text : "";
    }
    if (readstat_value_is_system_missing(value) != 0 ||
        readstat_value_is_tagged_missing(value) != 0)
      return "";
    const double number = readstat_double_value(value);
    if (kinds.at(column) == SasNumber::plain) return number_cell(number);
    const double days = kinds[column] == SasNumber::days ? number : number / seconds_per_day;
    return iso_date(days - days_from_1960_to_1970);
  }

  /// Exceptions must not pass through C.
  template <class Step>
  static int guarded(void* context, Step step) noexcept {
    auto& reading = *static_cast<SasReading*>(context);
    try {
      step(reading);
      return READSTAT_HANDLER_OK;
    } catch (...) {
      reading.failure = std::current_exception();
      return READSTAT_HANDLER_ABORT;
    }
  }
};

int on_sas_variable(int /*index*/, readstat_variable_t* variable, const char* /*labels*/,
                    void* context) {
  return SasReading::guarded(context, [&](SasReading& reading) {
    const char* name = readstat_variable_get_name(variable);
    const char* format = readstat_variable_get_format(variable);
    reading.names.emplace_back(name != nullptr ? name : "unnamed");
    reading.kinds.push_back(sas_number_kind(reading.names.back(), format != nullptr ? format : ""));
  });
}

int on_sas_value(int row, readstat_variable_t* variable, readstat_value_t value, void* context) {
  return SasReading::guarded(context, [&](SasReading& reading) {
    const auto column = static_cast<std::size_t>(readstat_variable_get_index(variable));
    if (row == 0 && column == 0) reading.builder.set_header(reading.names);
    reading.builder.add_cell(reading.cell(value, column));
    if (column + 1 == reading.names.size()) reading.builder.end_row(++reading.rows);
  });
}

}  // namespace

Table read_sas(SasFormat format, Source source, const InputOptions& options) {
  const std::string file = source.file;
  const bool transport = format == SasFormat::transport;
  constexpr std::size_t record_bytes = 80;
  if (transport && source.bytes % record_bytes != 0) {
    throw InputError(file +
                     " is a SAS transport file that was cut short; copy or export it again.");
  }
  source.notes.push_back(fmt::format("A SAS {}; rows are numbered as observations.",
                                     transport ? "transport file" : "data set"));
  SasReading reading{TableBuilder(std::move(source), TableBuilder::Layout::grid, options)};

  const std::unique_ptr<readstat_parser_t, void (*)(readstat_parser_t*)> parser(
      readstat_parser_init(), readstat_parser_free);
  readstat_set_variable_handler(parser.get(), on_sas_variable);
  readstat_set_value_handler(parser.get(), on_sas_value);
  // A data set states its encoding; a transport file does not.
  std::string encoding = options.encoding;
  if (encoding.empty() && transport) encoding = "UTF-8";
  if (!encoding.empty()) readstat_set_file_character_encoding(parser.get(), encoding.c_str());

  const auto parse = transport ? readstat_parse_xport : readstat_parse_sas7bdat;
  const readstat_error_t status = parse(parser.get(), file.c_str(), &reading);
  if (reading.failure) std::rethrow_exception(reading.failure);
  if (status != READSTAT_OK) {
    throw InputError(fmt::format("{}, row {}: {}; export the file again, or name its --encoding.",
                                 file, reading.rows + 1, readstat_error_message(status)));
  }
  return std::move(reading.builder).finish();
}

}  // namespace nadir
