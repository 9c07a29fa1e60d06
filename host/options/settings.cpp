#include "host/options/settings.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <sstream>

#include "host/core/built_in.hpp"
#include "host/core/errors.hpp"

namespace nadir {
namespace {

using Texts = std::vector<std::string>;
using Values = std::map<std::string, Settings::Value, std::less<>>;
using LeafVisitor = std::function<void(const std::string& key, const toml::node&)>;

void visit_leaves(const toml::table& table, const std::string& prefix, const LeafVisitor& visit) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table()) {
      visit_leaves(*node.as_table(), key + ".", visit);
    } else {
      visit(key, node);
    }
  }
}

std::string leaf_text(const toml::node& node) {
  if (node.is_string()) return node.as_string()->get();
  if (node.is_floating_point()) return fmt::to_string(node.as_floating_point()->get());
  if (node.is_integer()) return fmt::to_string(node.as_integer()->get());
  std::ostringstream text;
  node.visit([&](const auto& leaf) { text << leaf; });
  return text.str();
}

Settings::Change leaf_change(const std::string& key, const toml::node& node, std::string origin) {
  if (!node.is_array()) return {key, leaf_text(node), std::move(origin)};
  Texts items;
  for (const toml::node& item : *node.as_array()) items.push_back(leaf_text(item));
  return {key, items, std::move(origin)};
}

std::optional<double> setting_number(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

Texts list_items(const Settings::Change& change) {
  if (const auto* items = std::get_if<Texts>(&change.text)) return *items;
  Texts items;
  std::istringstream text(std::get<std::string>(change.text));
  for (std::string item; std::getline(text >> std::ws, item, ',');) {
    item.erase(item.find_last_not_of(' ') + 1);
    items.push_back(item);
  }
  return items;
}

double required_number(const std::string& text, const std::string& origin) {
  if (const auto number = setting_number(text)) return *number;
  throw InputError(fmt::format("{} is '{}'; give a number.", origin, text));
}

/// Reads a change as the type of `like`, the setting's default.
Settings::Value typed_value(const Settings::Change& change, const Settings::Value& like) {
  if (std::holds_alternative<Texts>(like)) return list_items(change);
  if (std::holds_alternative<std::vector<double>>(like)) {
    std::vector<double> numbers;
    for (const auto& item : list_items(change)) {
      numbers.push_back(required_number(item, change.origin));
    }
    return numbers;
  }
  const auto* text = std::get_if<std::string>(&change.text);
  if (text == nullptr) throw InputError(change.origin + " is a list; give one value.");
  if (std::holds_alternative<double>(like)) return required_number(*text, change.origin);
  if (std::holds_alternative<bool>(like)) {
    if (*text == "true" || *text == "false") return *text == "true";
    throw InputError(fmt::format("{} is '{}'; give true or false.", change.origin, *text));
  }
  const auto number = std::get<std::string>(like) == "auto" ? setting_number(*text) : std::nullopt;
  return number ? Settings::Value(*number) : Settings::Value(*text);
}

Settings::Value blank_of_type(const toml::node& node) {
  if (node.is_boolean()) return false;
  if (node.is_number()) return 0.0;
  if (!node.is_array()) return std::string();
  const toml::array& items = *node.as_array();
  if (!items.empty() && items.front().is_number()) return std::vector<double>();
  return Texts();
}

const Values& default_values() {
  static const Values defaults = [] {
    Values values;
    for (const std::string_view text : default_preset()) {
      visit_leaves(toml::parse(text), "", [&](const std::string& key, const toml::node& node) {
        values[key] = typed_value(leaf_change(key, node, key), blank_of_type(node));
      });
    }
    return values;
  }();
  return defaults;
}

std::string value_text(const Settings::Value& value) {
  return std::visit(
      []<class Held>(const Held& held) {
        if constexpr (requires { held.front(); } && !std::is_same_v<Held, std::string>) {
          return fmt::format("{}", fmt::join(held, ","));
        } else {
          return fmt::to_string(held);
        }
      },
      value);
}

std::string bounds_text(Bounds bounds) {
  const bool capped = bounds.max != Bounds{}.max;
  if (bounds.min == positive.min) {
    return capped ? fmt::format(" above 0 and at most {}", bounds.max) : " above 0";
  }
  if (bounds.min == Bounds{}.min) return capped ? fmt::format(" of at most {}", bounds.max) : "";
  return capped ? fmt::format(" from {} to {}", bounds.min, bounds.max)
                : fmt::format(" of at least {}", bounds.min);
}

bool within_bounds(double number, Bounds bounds) {
  return number >= bounds.min && number <= bounds.max;
}

}  // namespace

Settings::Settings(const std::vector<Change>& changes) : values_(default_values()) {
  for (const Change& change : changes) set(change);
  if (!flag("run.published")) return;
  for (const std::string_view text : published_preset()) {
    visit_leaves(toml::parse(text), "", [&](const std::string& key, const toml::node& node) {
      if (given(key)) return;
      values_.at(key) = typed_value(leaf_change(key, node, key), default_values().at(key));
    });
  }
}

std::vector<Settings::Change> Settings::read(const std::filesystem::path& file) {
  const std::string name = file.string();
  std::vector<Change> changes;
  try {
    visit_leaves(toml::parse_file(name), "", [&](const std::string& key, const toml::node& node) {
      const auto line = node.source().begin.line;
      changes.push_back(leaf_change(key, node, fmt::format("{}, line {}: {}", name, line, key)));
    });
  } catch (const toml::parse_error& error) {
    const auto line = error.source().begin.line;
    throw InputError(fmt::format("{}{}: {}; --config takes a TOML file.", name,
                                 line > 0 ? fmt::format(", line {}", line) : "",
                                 error.description()));
  }
  return changes;
}

Settings::Change Settings::change_to(const std::string& key, const Value& value,
                                     const std::string& origin) {
  if (const auto* items = std::get_if<Texts>(&value)) return {key, *items, origin};
  return {key, value_text(value), origin};
}

void Settings::set(const Change& change) {
  const auto known = default_values().find(change.key);
  if (known == default_values().end()) {
    throw InputError(change.origin + " is not a setting; `nadir settings` lists them all.");
  }
  values_[change.key] = typed_value(change, known->second);
  origins_[change.key] = change.origin;
}

const Settings::Value& Settings::value(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) throw std::logic_error(fmt::format("undeclared setting {}", key));
  return found->second;
}

void Settings::refuse(std::string_view key, std::string_view remedy) const {
  const std::string_view origin = given(key) ? origins_.find(key)->second : key;
  throw InputError(fmt::format("{} is '{}'; {}.", origin, text(key), remedy));
}

double Settings::number(std::string_view key, Bounds bounds) const {
  const auto* number = std::get_if<double>(&value(key));
  if (number == nullptr || !within_bounds(*number, bounds)) {
    refuse(key, "give a number" + bounds_text(bounds));
  }
  return *number;
}

int Settings::integer(std::string_view key, Bounds bounds) const {
  const auto* number = std::get_if<double>(&value(key));
  if (number == nullptr || !within_bounds(*number, bounds) || *number != std::floor(*number)) {
    refuse(key, "give a whole number" + bounds_text(bounds));
  }
  if (std::abs(*number) > std::numeric_limits<int>::max()) refuse(key, "give a smaller number");
  return static_cast<int>(*number);
}

std::optional<double> Settings::number_or_auto(std::string_view key, Bounds bounds) const {
  return text(key) == "auto" ? std::nullopt : std::optional(number(key, bounds));
}

std::optional<int> Settings::integer_or_auto(std::string_view key, Bounds bounds) const {
  return text(key) == "auto" ? std::nullopt : std::optional(integer(key, bounds));
}

std::string Settings::text(std::string_view key) const { return value_text(value(key)); }

std::vector<double> Settings::numbers(std::string_view key, Bounds bounds) const {
  std::vector<double> numbers;
  if (const auto* held = std::get_if<std::vector<double>>(&value(key))) {
    numbers = *held;
  } else {
    for (const auto& item : texts(key)) numbers.push_back(setting_number(item).value_or(NAN));
  }
  for (const double number : numbers) {
    if (!within_bounds(number, bounds)) refuse(key, "give numbers" + bounds_text(bounds));
  }
  return numbers;
}

std::vector<std::string> Settings::texts(std::string_view key) const {
  return std::get<Texts>(value(key));
}

std::uint64_t Settings::seed() const {
  const double seed = number("run.seed", {0, 0x1p53 - 1});
  if (seed != std::floor(seed)) refuse("run.seed", "give a whole number");
  return static_cast<std::uint64_t>(seed);
}

std::size_t Settings::choice_index(std::string_view key,
                                   std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, text(key));
  if (found == names.end()) refuse(key, fmt::format("give one of {}", fmt::join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

std::string Settings::given_as_toml() const {
  std::ostringstream file;
  for (const auto& [key, origin] : origins_) {
    file << key << " = ";
    if (const auto* held = std::get_if<std::string>(&value(key))) {
      file << toml::value<std::string>(*held);
    } else if (const auto* list = std::get_if<Texts>(&value(key))) {
      toml::array items;
      items.insert(items.end(), list->begin(), list->end());
      file << items;
    } else {
      const bool numbers = std::holds_alternative<std::vector<double>>(value(key));
      file << (numbers ? '[' + text(key) + ']' : text(key));
    }
    file << '\n';
  }
  return file.str();
}

}  // namespace nadir
