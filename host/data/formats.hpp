// One reader for each file format. `bytes` is the whole file.
#pragma once

#include <string>
#include <string_view>

#include "host/data/table.hpp"

namespace nadir {

Table read_delimited(std::string bytes, Source source, const InputOptions& options);
Table read_workbook(const Source& source, const InputOptions& options, const std::string& wanted,
                    std::string_view sheet_option);

enum class SasFormat { transport, data_set };
Table read_sas(SasFormat format, Source source, const InputOptions& options);

/// Throws InputError, naming the row, where `bytes` are not text in this encoding.
std::string to_utf8(std::string bytes, const std::string& encoding, const std::string& file);

}  // namespace nadir
