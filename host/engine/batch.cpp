#include "host/engine/batch.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "host/core/parallel.hpp"
#include "host/engine/fit_run.hpp"
#include "kernels/teams/cuda/device.hpp"

namespace nadir {
namespace {

struct NumberedRun {
  std::size_t index = 0;
  std::unique_ptr<FitRun> run;
  Tasks tasks;
};

class BatchRun {
 public:
  BatchRun(const Batch& batch, const SamplerSettings& settings, Target target,
           const Context& context)
      : batch_(batch), settings_(settings), target_(target), context_(context) {}

  /// With fits to spare, each CPU thread takes whole fits: they stay in its cache, and no thread
  /// waits for another. With few, they advance in step and the threads share their chains. Beside a
  /// GPU each thread launches its own share of the fits, so its adaptation, diagnostics and output
  /// overlap the others' kernels.
  void run() {
    first_ = next_run();
    if (!first_) return;
    const std::size_t room =
        std::clamp(memory_budget() / first_->run->bytes(), std::size_t{1}, batch_.count);
    const auto threads = static_cast<std::size_t>(thread_count());
    if (target_ == Target::cuda) {
      const std::size_t workers = std::min(threads, room);
      parallel_for(workers,
                   [&](std::size_t worker) { advance_or_stop_all((room + worker) / workers); });
    } else if (room >= threads && batch_.count >= 4 * threads) {
      parallel_for(threads, [&](std::size_t /*worker*/) { advance_or_stop_all(1); });
    } else {
      advance_or_stop_all(room);
    }
  }

 private:
  /// The fits on a GPU keep their draws on the host, hence the fixed limit.
  std::size_t memory_budget() const {
    if (target_ != Target::cuda) return settings_.memory_bytes;
    constexpr std::size_t most = std::size_t{16} << 30U;
    return std::min(cuda::find_device().value().free_bytes / 2, most);
  }

  std::optional<NumberedRun> next_run() {
    if (const std::lock_guard lock(mutex_); first_) return std::exchange(first_, std::nullopt);
    const std::size_t index = next_++;
    if (index >= batch_.count) return std::nullopt;
    return NumberedRun{index, std::make_unique<FitRun>(batch_.make(index), settings_, target_)};
  }

  void advance_or_stop_all(std::size_t room) {
    try {
      advance(room);
    } catch (...) {
      next_ = batch_.count;
      throw;
    }
  }

  /// Keeps up to `room` fits going, until there are no more.
  void advance(std::size_t room) {
    std::vector<std::optional<NumberedRun>> places(room);
    std::atomic<int> finished = 0;
    double reported = 0;
    for (;;) {
      context_.throw_if_cancelled();
      parallel_for(places.size(), [&](std::size_t place) { finished += find_work(places[place]); });
      Tasks tasks;
      double progress = finished;
      for (const auto& place : places) {
        if (!place) continue;
        tasks.insert(tasks.end(), place->tasks.begin(), place->tasks.end());
        progress += place->run->progress();
      }
      report(progress - std::exchange(reported, progress));
      if (tasks.empty()) return;
      run_tasks(target_, tasks);
    }
  }

  /// Leaves in `place` a fit with tasks to run, or nothing if the batch has no more. Returns how
  /// many fits ended there.
  int find_work(std::optional<NumberedRun>& place) {
    int ended = 0;
    for (; place || (place = next_run()); ++ended) {
      place->tasks = place->run->advance();
      if (!place->tasks.empty()) break;
      batch_.done(place->index, place->run->take_result());
      place.reset();
    }
    return ended;
  }

  void report(double gained) {
    if (!batch_.progress) return;
    const std::lock_guard lock(mutex_);
    progress_ += gained;
    batch_.progress(std::min(progress_ / static_cast<double>(batch_.count), 1.0));
  }

  const Batch& batch_;
  const SamplerSettings& settings_;
  Target target_;
  const Context& context_;
  std::mutex mutex_;
  std::optional<NumberedRun> first_;  ///< made early, to size the batch by
  std::atomic<std::size_t> next_ = 0;
  double progress_ = 0;  ///< of all threads, in fits
};

}  // namespace

void run_batch(const Batch& batch, const SamplerSettings& settings, Target target,
               const Context& context) {
  BatchRun(batch, settings, target, context).run();
}

FitResult run_fit(const Fit& fit, const SamplerSettings& settings, Target target,
                  const Context& context) {
  FitResult result;
  run_batch({.count = 1,
             .make = [&](std::size_t /*index*/) { return fit; },
             .done = [&](std::size_t /*index*/, FitResult done) { result = std::move(done); },
             .progress = [&](double share) { context.progress("Sampling", share); }},
            settings, target, context);
  return result;
}

std::string sampler_name(Sampler sampler) {
  return sampler == Sampler::blocked ? "blocked" : "nuts";
}

}  // namespace nadir
