// Every setting of a run, by dotted key. configs/default declares the keys, their types and their
// defaults; nothing else can be set.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace nadir {

/// A closed range of allowed numbers.
struct Bounds {
  double min = std::numeric_limits<double>::lowest();
  double max = std::numeric_limits<double>::max();
};
inline constexpr Bounds positive{std::numeric_limits<double>::min()};
inline constexpr Bounds not_negative{0};
inline constexpr Bounds unit_interval{0, 1};

class Settings {
 public:
  /// A default of "auto" also takes a number. A list of text is typed with commas between.
  using Value =
      std::variant<bool, double, std::string, std::vector<double>, std::vector<std::string>>;

  /// One value as a user gave it. `origin` is the flag or the file and line, for messages.
  struct Change {
    std::string key;
    std::variant<std::string, std::vector<std::string>> text;
    std::string origin = key;
  };

  /// The defaults; then the published preset if `changes` set run.published; then `changes`.
  explicit Settings(const std::vector<Change>& changes = {});

  /// The changes that a TOML file asks for.
  static std::vector<Change> read(const std::filesystem::path& file);

  /// The change that gives a setting this value.
  static Change change_to(const std::string& key, const Value& value, const std::string& origin);

  void set(const Change& change);

  // Each getter throws InputError, naming where the value came from, if it is not allowed.
  bool flag(std::string_view key) const { return std::get<bool>(value(key)); }
  double number(std::string_view key, Bounds bounds = {}) const;
  int integer(std::string_view key, Bounds bounds = not_negative) const;
  std::size_t count(std::string_view key, Bounds bounds = not_negative) const {
    return integer(key, bounds);
  }
  std::optional<double> number_or_auto(std::string_view key, Bounds bounds = {}) const;
  std::optional<int> integer_or_auto(std::string_view key, Bounds bounds = not_negative) const;
  std::string text(std::string_view key) const;
  std::vector<double> numbers(std::string_view key, Bounds bounds = {}) const;
  std::vector<std::string> texts(std::string_view key) const;
  std::uint64_t seed() const;

  /// The place of the setting's text among `names`.
  std::size_t choice_index(std::string_view key, std::span<const std::string_view> names) const;
  template <class Option>
  Option choice(std::string_view key,
                std::initializer_list<std::pair<std::string_view, Option>> options) const {
    std::vector<std::string_view> names;
    for (const auto& option : options) names.push_back(option.first);
    return options.begin()[choice_index(key, names)].second;
  }

  /// Throws InputError; `remedy` completes a sentence such as "--chains is 0; ...".
  [[noreturn]] void refuse(std::string_view key, std::string_view remedy) const;

  /// Whether the user, rather than a preset, gave this setting.
  bool given(std::string_view key) const { return origins_.contains(key); }

  const std::map<std::string, Value, std::less<>>& values() const { return values_; }

  /// The settings that the user gave, as a TOML file that `read` takes.
  std::string given_as_toml() const;

 private:
  const Value& value(std::string_view key) const;

  std::map<std::string, Value, std::less<>> values_;
  std::map<std::string, std::string, std::less<>> origins_;
};

}  // namespace nadir
