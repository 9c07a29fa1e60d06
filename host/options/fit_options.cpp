#include "host/options/fit_options.hpp"

namespace nadir {

ShownPatients read_shown_patients(const Settings& settings) {
  return {settings.texts("report.show"),
          static_cast<std::size_t>(settings.integer("report.patients"))};
}

}  // namespace nadir
