#include "host/cli/open_result.hpp"

namespace nadir {

Result open_result(const Invocation& invocation, const std::vector<std::string>& files,
                   Resume resume) {
  const std::string model = invocation.model.empty() ? "" : " " + invocation.model;
  Result result(invocation.command + model, invocation.settings, files, resume);
  for (const std::string& argument : invocation.arguments) result.add_input(argument);
  result.add_input(invocation.settings.text("patients.file"));
  return result;
}

}  // namespace nadir
