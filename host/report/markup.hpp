// Text for HTML and SVG.
#pragma once

#include <fmt/core.h>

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
  std::string out;
  for (const char letter : text) {
    switch (letter) {
      case '&':
        out += "&amp;";
        break;
      case '<':
        out += "&lt;";
        break;
      case '>':
        out += "&gt;";
        break;
      case '"':
        out += "&quot;";
        break;
      case '\'':
        out += "&#39;";
        break;
      default:
        out += letter != '\n' && static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return out;
}

}  // namespace nadir
