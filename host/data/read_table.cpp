// From a path to a Table: the file's bytes, its checksum and its format.
#include <fmt/core.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "host/core/errors.hpp"
#include "host/data/column_names.hpp"
#include "host/data/large_buffers.hpp"
#include "host/data/table_builder.hpp"

namespace nadir {
namespace {

[[noreturn]] void refuse_unreadable(const std::string& file) {
  throw InputError(fmt::format("{} cannot be read: {}; give the path of a table.", file,
                               std::generic_category().message(errno)));
}

std::string file_bytes(const std::string& file, const InputOptions& options) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(file.c_str(), "rb"),
                                                               std::fclose);
  if (!stream) refuse_unreadable(file);
  const auto check_size = [&](std::size_t size) {
    check_limit(static_cast<double>(size) / 1e6, options.limits.file_mb, "MB", "file_mb", file);
  };
  std::string bytes;
  std::error_code not_regular;
  if (const auto size = std::filesystem::file_size(file, not_regular); !not_regular) {
    check_size(size);
    reserve_large(bytes, size);
  }
  std::array<char, 1U << 16U> block{};
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), stream.get())) {
    check_size(bytes.append(block.data(), count).size());
  }
  if (std::ferror(stream.get()) != 0) refuse_unreadable(file);
  return bytes;
}

bool is_plain_ascii(std::string_view bytes) {
  signed char least = 1;
#pragma omp simd reduction(min : least)
  for (std::size_t at = 0; at < bytes.size(); ++at)
    least = std::min(least, static_cast<signed char>(bytes[at]));
  return least > 0;
}

/// A no-break space looks like any other, so it must not set two ids or categories apart.
std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view no_break = "\u00a0";
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t at = 0; (at = text.find(no_break)) != std::string_view::npos;) {
    plain.append(text.substr(0, at)).push_back(' ');
    text.remove_prefix(at + no_break.size());
  }
  plain.append(text);
  return plain;
}

Table read_by_format(std::string& bytes, Source source, const InputOptions& options,
                     const std::string& sheet, std::string_view sheet_option) {
  constexpr std::size_t sas_magic_start = 12;
  if (bytes.starts_with("PK\x03\x04")) return read_workbook(source, options, sheet, sheet_option);
  if (bytes.starts_with("HEADER RECORD*******LIB")) {
    constexpr std::string_view member = "HEADER RECORD*******MEMB";
    if (bytes.find(member) != bytes.rfind(member)) {
      throw InputError(source.file +
                       " holds several data sets; export the one that you need alone.");
    }
    return read_sas(SasFormat::transport, std::move(source), options);
  }
  if (bytes.size() > sas_magic_start &&
      bytes.compare(sas_magic_start, 4, "\xc2\xea\x81\x60") == 0) {
    return read_sas(SasFormat::data_set, std::move(source), options);
  }
  if (bytes.starts_with("\xd0\xcf\x11\xe0")) {
    throw InputError(source.file +
                     " is an .xls or password-protected workbook; save it as .xlsx or CSV.");
  }
  if (bytes.starts_with("\x1f\x8b"))
    throw InputError(source.file + " is compressed; unpack it first.");
  return read_delimited(std::move(bytes), std::move(source), options);
}

}  // namespace

std::string to_utf8(std::string bytes, const std::string& encoding, const std::string& file) {
  if (encoding.empty() && is_plain_ascii(bytes)) return bytes;

  const std::string name = encoding.empty() ? "UTF-8" : encoding;
  iconv_t converter = iconv_open("UTF-8", name.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw InputError(fmt::format("--encoding is '{}'; give a name from `iconv --list`.", name));
  }
  std::string text(bytes.size() * (encoding.empty() ? 1 : 3), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(std::min(text.size() - out_left, text.find('\0')));
  if (in_left > 0 || text.data() + text.size() != out) {
    throw InputError(fmt::format(
        "{}, row {}: the text is not {}; save the file as CSV UTF-8, or name its encoding, as in "
        "--encoding windows-1252 or --encoding UTF-16.",
        file, std::ranges::count(text, '\n') + 1, name));
  }
  return with_plain_spaces(text);
}

Table read_table(const TableFile& file, const InputOptions& options,
                 std::string_view sheet_option) {
  std::string bytes = file_bytes(file.path, options);
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  Source source{file.path, bytes.size(), fmt::format("crc32:{:08x}", checksum)};
  Table table = read_by_format(bytes, std::move(source), options, file.sheet, sheet_option);
  if (table.rows() == 0) {
    throw InputError(table.file() +
                     " has no rows of data; give a table with a header and rows below it.");
  }
  table.select(file.where);
  return table;
}

std::size_t patient_column(const Table& table, const InputOptions& options) {
  if (const auto named = options.patient.empty() ? std::nullopt : table.find({options.patient}))
    return *named;
  return table.require(column_names::patient,
                       "name the column of patient ids with --patient-column");
}

}  // namespace nadir
