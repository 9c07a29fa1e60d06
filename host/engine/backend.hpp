// Where kernels run, and the arrays that they are given.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "host/engine/memory.hpp"

namespace nadir {

/// One team's work in a launch.
struct Task {
  void (*entry)(Precision, std::span<const Call>) = nullptr;
  Precision precision = Precision::float32;
  Call call;
  Workspace* workspace = nullptr;
};
using Tasks = std::vector<Task>;

/// A fixed array in a Memory. Copies share it. Kernels must be given `input()` or `output()`; the
/// other members give the host's side, and what they return holds only until the next launch.
template <class Element>
class Buffer {
  static_assert(std::is_trivially_copyable_v<Element>);

 public:
  Buffer() = default;
  Buffer(std::shared_ptr<Memory> memory, std::size_t size)
      : memory_(std::move(memory)), size_(size) {}

  const Element* input() const {
    return memory_ ? static_cast<const Element*>(memory_->input()) : nullptr;
  }
  Element* output() const { return static_cast<Element*>(memory_->output()); }

  std::size_t size() const { return size_; }
  Element* begin() const { return static_cast<Element*>(memory_->edit()); }
  Element* end() const { return begin() + size_; }
  Element& operator[](std::size_t index) const { return begin()[index]; }
  Element* operator->() const { return begin(); }
  /// The first `count`, only to be read, so that they need not go back to a GPU.
  Element* read(std::size_t count) const {
    return static_cast<Element*>(memory_->read(count * sizeof(Element)));
  }

 private:
  std::shared_ptr<Memory> memory_;
  std::size_t size_ = 0;
};

/// A target and a precision: all that decides how a fit is packed and which kernels it calls. Its
/// tasks may use the buffers made by it and by its copies.
struct Backend {
  Target target = Target::baseline;
  Precision precision = Precision::float32;
  std::shared_ptr<Workspace> workspace =
      target == Target::cuda ? std::make_shared<Workspace>() : nullptr;

  int width() const { return pack_width(target, precision); }
  /// `count` rounded up to whole packs.
  int padded(int count) const { return (count + width() - 1) / width() * width(); }

  std::shared_ptr<Memory> allocate(std::size_t bytes, Contents contents = Contents::zeros) const;

  template <class Element>
  Buffer<Element> buffer(std::size_t size = 1) const {
    return {allocate(size * sizeof(Element)), size};
  }

  /// Sends the buffers as they are now, for other back ends' tasks to have as input.
  void publish() const;

  /// `count` tasks on one view, with the indices 0..count-1. Kernel may be an incomplete type.
  template <class Kernel>
  Tasks tasks(const void* view, int count) const {
    Tasks tasks;
    const auto entry = entry_among<Kernel, NADIR_BUILT_TARGETS>();
    for (int index = 0; index < count; ++index) {
      tasks.push_back({entry, precision, {view, index}, workspace.get()});
    }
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
        memory_(backend.allocate(size * (wide_ ? sizeof(double) : sizeof(float)), contents)) {}

  /// For kernels.
  Reals view() const { return {memory_ ? memory_->output() : nullptr}; }

  double operator[](std::size_t index) const {
    const Reals values{memory_->read(memory_->bytes())};
    return wide_ ? values.as<double>()[index] : values.as<float>()[index];
  }
  void set(std::size_t index, double value) const {
    const Reals values{memory_->edit()};
    if (wide_) {
      values.as<double>()[index] = value;
    } else {
      values.as<float>()[index] = static_cast<float>(value);
    }
  }

 private:
  bool wide_ = false;
  std::shared_ptr<Memory> memory_;
};

/// The targets that were built and that this machine can run, slowest first.
std::vector<Target> usable_cpu_targets();
bool cuda_usable();

/// "avx2", "cuda", ...
std::string target_name(Target target);

/// Runs the tasks, in any order, and waits for them. On a GPU, the calls of several threads
/// overlap.
void run_tasks(Target target, const Tasks& tasks);

}  // namespace nadir
