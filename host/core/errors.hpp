// How a command ends, and the failure that is the user's to mend.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace nadir {

enum class ExitStatus { done = 0, failed = 1, bad_input = 2, fell_short = 3 };

/// Bad input or usage: exit status 2. The message names the file, row and column where there are
/// any, then the problem, then the remedy. Every other exception gives exit status 1.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An option that does not suit the data. Whoever filled the option from a setting can say where it
/// was given: `Settings::refuse(key, remedy)`.
class OptionError : public InputError {
 public:
  /// `remedy` completes a sentence such as "--horizon is 168; ...".
  OptionError(std::string setting, std::string advice)
      : InputError(setting + ": " + advice + "."),
        key(std::move(setting)),
        remedy(std::move(advice)) {}

  std::string key;
  std::string remedy;
};

}  // namespace nadir
