// Where kernels run, and the memory that they can read.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "kernels/call.hpp"

namespace nadir {

/// One team's work in a launch.
struct Task {
  void (*entry)(Precision, std::span<const Call>) = nullptr;
  Precision precision = Precision::float32;
  Call call;
};
using Tasks = std::vector<Task>;

/// Memory that only kernels use is best left unset: the host's touch would pull it off the GPU.
enum class Contents { zeros, unset };

/// Aligned memory that both the host and the target's kernels can address.
std::shared_ptr<void> allocate_for(Target target, std::size_t bytes,
                                   Contents contents = Contents::zeros);

/// A fixed array in such memory. Copies share it.
template <class Element>
class Buffer {
  static_assert(std::is_trivially_copyable_v<Element>);

 public:
  Buffer() = default;
  Buffer(Target target, std::size_t size)
      : memory_(allocate_for(target, size * sizeof(Element))), size_(size) {}

  Element* data() const { return static_cast<Element*>(memory_.get()); }
  std::size_t size() const { return size_; }
  Element* begin() const { return data(); }
  Element* end() const { return data() + size_; }
  Element& operator[](std::size_t index) const { return data()[index]; }
  Element* operator->() const { return data(); }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
};

/// A target and a precision: all that decides how a fit is packed and which kernels it calls.
struct Backend {
  Target target = Target::baseline;
  Precision precision = Precision::float32;

  int width() const { return pack_width(target, precision); }
  /// `count` rounded up to whole packs.
  int padded(int count) const { return (count + width() - 1) / width() * width(); }

  template <class Element>
  Buffer<Element> buffer(std::size_t size = 1) const {
    return {target, size};
  }

  /// `count` tasks on one view, with the indices 0..count-1. Kernel may be an incomplete type.
  template <class Kernel>
  Tasks tasks(const void* view, int count) const {
    Tasks tasks;
    const auto entry = entry_among<Kernel, NADIR_BUILT_TARGETS>();
    for (int index = 0; index < count; ++index) tasks.push_back({entry, precision, {view, index}});
    return tasks;
  }

 private:
  template <class Kernel, Target... built>
  decltype(Task::entry) entry_among() const {
    decltype(Task::entry) entry = nullptr;
    ((entry = built == target ? &Entry<Kernel, built>::run : entry), ...);
    return entry;
  }
};

/// A Buffer of float or of double, whichever the back end computes in.
class RealBuffer {
 public:
  RealBuffer() = default;
  RealBuffer(const Backend& backend, std::size_t size, Contents contents = Contents::zeros)
      : wide_(backend.precision == Precision::float64),
        memory_(allocate_for(backend.target, size * (wide_ ? sizeof(double) : sizeof(float)),
                             contents)) {}

  Reals view() const { return {memory_.get()}; }
  double operator[](std::size_t index) const {
    return wide_ ? view().as<double>()[index] : view().as<float>()[index];
  }
  void set(std::size_t index, double value) const {
    if (wide_) {
      view().as<double>()[index] = value;
    } else {
      view().as<float>()[index] = static_cast<float>(value);
    }
  }

 private:
  bool wide_ = false;
  std::shared_ptr<void> memory_;
};

/// The targets that were built and that this machine can run, slowest first.
std::vector<Target> usable_cpu_targets();
bool cuda_usable();

/// "avx2", "cuda", ...
std::string target_name(Target target);

/// Runs the tasks, in any order, and waits for them.
void run_tasks(Target target, const Tasks& tasks);

}  // namespace nadir
