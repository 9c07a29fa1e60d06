// Text for HTML and SVG.
#pragma once

#include <fmt/core.h>

#include <array>
#include <iterator>
#include <string>
#include <string_view>

namespace nadir {

template <class... Arguments>
void append_to(std::string& out, fmt::format_string<Arguments...> pattern,
               Arguments&&... arguments) {
  fmt::format_to(std::back_inserter(out), pattern, std::forward<Arguments>(arguments)...);
}

/// Safe between tags and in a quoted attribute. XML has no way to write control characters.
inline std::string escaped(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string out;
  for (const char letter : text) {
    if (const std::size_t place = special.find(letter); place < special.size()) {
      out += entities.at(place);
    } else {
      out += letter != '\n' && static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return out;
}

}  // namespace nadir
