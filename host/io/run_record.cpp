#include "host/io/run_record.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <fstream>

#include "host/core/errors.hpp"

namespace nadir {
namespace {

template <class Type>
const Type& recorded_field(const RunRecord& record, const std::string& key) {
  const auto found = record.fields.find(key);
  if (found == record.fields.end() || !std::holds_alternative<Type>(found->second.value)) {
    throw InputError(fmt::format(
        "The run.json of `nadir {}` has no usable '{}'; give the result of the right command.",
        record.command, key));
  }
  return std::get<Type>(found->second.value);
}

Settings::Change change_to(const std::string& key, const Settings::Value& value) {
  Settings::Change change{.key = key, .origin = "run.json: " + key};
  std::visit(
      [&]<class Held>(const Held& held) {
        if constexpr (std::is_arithmetic_v<Held>) {
          change.text = fmt::format("{}", held);
        } else if constexpr (std::is_same_v<Held, std::vector<double>>) {
          auto& items = change.text.emplace<std::vector<std::string>>();
          for (const double number : held) items.push_back(fmt::format("{}", number));
        } else {
          change.text = held;
        }
      },
      value);
  return change;
}

}  // namespace

Source checksum_input(const std::filesystem::path& path) {
  Source source{path.string()};
  if (!std::filesystem::is_regular_file(path)) return source;  // a pipe cannot be read twice
  std::ifstream stream(path, std::ios::binary);
  std::vector<char> chunk(1U << 16U);
  uLong sum = crc32(0, nullptr, 0);
  while (stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0) {
    const auto count = static_cast<uInt>(stream.gcount());
    sum = crc32(sum, reinterpret_cast<const Bytef*>(chunk.data()), count);
    source.bytes += count;
  }
  source.checksum = fmt::format("crc32:{:08x}", sum);
  return source;
}

bool RunRecord::flag(const std::string& key) const { return recorded_field<bool>(*this, key); }

double RunRecord::number(const std::string& key) const {
  return recorded_field<double>(*this, key);
}

std::string RunRecord::text(const std::string& key) const {
  return recorded_field<std::string>(*this, key);
}

Settings RunRecord::restore_settings() const {
  Settings restored;
  for (const auto& [key, value] : settings) {
    if (key != "run.out" && key != "run.force") restored.set(change_to(key, value));
  }
  return restored;
}

}  // namespace nadir
