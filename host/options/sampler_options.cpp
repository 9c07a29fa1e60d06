// The [sampler] and [convergence] settings.
#include "host/options/common_options.hpp"

namespace nadir {
namespace {

Target read_cpu_target(const Settings& settings) {
  const std::string wanted = settings.text("sampler.instruction_set");
  const std::vector<Target> usable = usable_cpu_targets();
  if (wanted == "auto" && !usable.empty()) return usable.back();
  std::string remedy = "this build on this machine has: auto";
  for (const Target target : usable) {
    if (wanted == target_name(target)) return target;
    remedy += ", " + target_name(target);
  }
  settings.refuse("sampler.instruction_set", remedy);
}

}  // namespace

Device read_device(const Settings& settings) {
  const auto device =
      settings.choice<DeviceChoice>("sampler.device", {{"auto", DeviceChoice::automatic},
                                                       {"cpu", DeviceChoice::cpu},
                                                       {"cuda", DeviceChoice::cuda}});
  if (device == DeviceChoice::cuda && !cuda_usable()) {
    settings.refuse("sampler.device",
                    "that needs a build with CUDA, an NVIDIA driver and a GPU of compute "
                    "capability 8.0 or newer, so use --device cpu here");
  }
  return {device, read_cpu_target(settings)};
}

SamplerSettings read_sampler_settings(const Settings& settings) {
  return {
      .sampler = settings.choice<std::optional<Sampler>>(
          "sampler.method", {{"auto", {}}, {"blocked", Sampler::blocked}, {"nuts", Sampler::nuts}}),
      .precision = settings.choice<std::optional<Precision>>(
          "sampler.precision",
          {{"auto", {}}, {"single", Precision::float32}, {"double", Precision::float64}}),
      .chains = settings.integer("sampler.chains", {1, 16384}),
      .warmup = settings.integer_or_auto("sampler.warmup", {0, 1e7}),
      .draws = settings.integer_or_auto("sampler.draws", {1, 1e7}),
      .thin = settings.integer_or_auto("sampler.thin", {1, 1e4}),
      .regression_passes = settings.integer_or_auto("sampler.regression_passes", {1, 100}),
      .retunes = settings.integer("sampler.retunes", {0, 10}),
      .memory_bytes = settings.count("sampler.memory_mb", {1}) << 20U,
      .target_acceptance = settings.number("sampler.target_acceptance", {0.1, 0.999}),
      .max_depth = settings.integer("sampler.max_depth", {1, 15}),
      .max_gradients = settings.number("sampler.max_gradients", positive),
      .seed = settings.seed(),
      .rule = {.shared_r_hat = settings.number("convergence.shared_r_hat", {1}),
               .shared_ess = settings.number("convergence.shared_ess", not_negative),
               .individual_r_hat = settings.number("convergence.individual_r_hat", {1}),
               .individual_ess = settings.number("convergence.individual_ess", not_negative),
               .individual_share = settings.number("convergence.individual_share", unit_interval),
               .divergent_share = settings.number("convergence.divergent_share", unit_interval)}};
}

}  // namespace nadir
