#include "host/engine/backend.hpp"

#include <algorithm>
#include <array>

#include "host/core/parallel.hpp"
#include "kernels/teams/cuda/device.hpp"

namespace nadir {
namespace {

bool cpu_supports(Target target) {
#ifdef __x86_64__
  const bool level3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2");
  if (target == Target::avx2) return level3;
  if (target == Target::avx512) return level3 && __builtin_cpu_supports("avx512f");
#endif
  return target == Target::scalar || target == Target::baseline;
}

/// One launch for each kernel and precision, with a block for each of its tasks.
void launch_on_gpu(Tasks tasks) {
  // A fit's tasks are neighbours, and a second sending would do nothing.
  Workspace* sent = nullptr;
  for (const Task& task : tasks) {
    if (task.workspace != sent) (sent = task.workspace)->send();
  }
  std::vector<std::span<const Task>> launches;
  for (auto first = tasks.begin(); first != tasks.end();) {
    const auto last = std::partition(first, tasks.end(), [lead = *first](const Task& task) {
      return task.entry == lead.entry && task.precision == lead.precision;
    });
    launches.emplace_back(first, last);
    first = last;
  }
  const Backend own{Target::cuda};
  const auto calls = own.buffer<Call>(tasks.size());
  std::transform(tasks.begin(), tasks.end(), calls.begin(),
                 [](const Task& task) { return task.call; });
  own.workspace->send();
  for (const auto launch : launches) {
    const Call* first = calls.input() + (launch.data() - tasks.data());
    launch.front().entry(launch.front().precision, {first, launch.size()});
  }
  cuda::finish();
}

}  // namespace

std::shared_ptr<Memory> Backend::allocate(std::size_t bytes, Contents contents) const {
  return workspace ? workspace->allocate(bytes, contents)
                   : std::make_shared<Memory>(target, bytes, contents);
}

void Backend::publish() const {
  if (!workspace) return;
  workspace->send();
  cuda::finish();
}

std::vector<Target> usable_cpu_targets() {
  std::vector<Target> targets{NADIR_BUILT_TARGETS};
  std::erase_if(targets, [](Target target) { return !cpu_supports(target); });
  std::sort(targets.begin(), targets.end());
  return targets;
}

bool cuda_usable() {
  static const bool found = cuda::find_device().has_value();
  return found;
}

std::string target_name(Target target) {
  constexpr std::array names{"scalar", "baseline", "avx2", "avx512", "cuda"};
  return names.at(static_cast<std::size_t>(target));
}

void run_tasks(Target target, const Tasks& tasks) {
  if (target == Target::cuda) {
    launch_on_gpu(tasks);
    return;
  }
  parallel_for(tasks.size(), [&](std::size_t index) {
    const Task& task = tasks[index];
    task.entry(task.precision, {&task.call, 1});
  });
}

}  // namespace nadir
