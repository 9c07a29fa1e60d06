#include "host/io/ou_model_file.hpp"

#include <algorithm>

#include "host/diagnostics/draws.hpp"
#include "host/io/netcdf.hpp"

namespace nadir {

void write_ou_population(const std::filesystem::path& path, const OuStudy& study) {
  const DrawStore& store = *study.fit.draws;
  NetcdfWriter file(path, "nadir ou model", 1);
  file.attribute("/", "model", ou_names()[study.model.kind == OuKind::latent ? 1 : 0]);
  file.attribute("/", "unit", study.observed.unit);
  file.dimension("group", study.cohort.groups);
  const std::size_t kept = std::min<std::size_t>(store.chains() * store.draws(), 2000);
  file.dimension("sample", kept);
  for (const Variable& variable : store.layout().variables) {
    if (variable.role != Role::shared || variable.name == "mu") continue;
    std::vector<float> draws;
    for (std::size_t element = 0; element < variable.size(); ++element) {
      const auto some = spaced_draws(store, store.layout().column(variable.name) + element, kept);
      draws.insert(draws.end(), some.begin(), some.end());
    }
    file.write(
        variable.name,
        variable.dimension.empty() ? DimensionNames{"sample"} : DimensionNames{"group", "sample"},
        draws);
  }
  file.close();
}

}  // namespace nadir
