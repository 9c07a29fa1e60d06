// Memory that both the host and kernels use. On a GPU each side has a copy of its own.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "kernels/teams/call.hpp"

namespace nadir {

/// `unset` saves the clearing of what kernels write before anything reads it.
enum class Contents { zeros, unset };

/// One aligned allocation. A GPU's copy is made up to date by `send`, and the host's when it is
/// asked for, so a host address must be asked for again after each launch.
class Memory {
 public:
  Memory(Target target, std::size_t bytes, Contents contents);

  /// The host's copy, of which the first `bytes` are up to date. Changes to it do not count.
  void* read(std::size_t bytes) {
    if (bytes > current_) fetch(bytes);
    return host_.get();
  }
  /// The whole of the host's copy, with changes that the next launch sees.
  void* edit() {
    edited_ = true;
    return read(bytes_);
  }
  std::size_t bytes() const { return bytes_; }

  /// The address for kernels that only read it.
  const void* input() const { return device_ ? device_.get() : host_.get(); }
  /// The address for kernels that may write it.
  void* output() {
    written_by_kernels_ = true;
    return device_ ? device_.get() : host_.get();
  }

  /// Comes before each launch on a GPU.
  void send();

 private:
  using Allocation = std::unique_ptr<void, void (*)(void*)>;

  void fetch(std::size_t bytes);

  std::size_t bytes_;
  Contents contents_;
  Allocation host_{nullptr, nullptr};  ///< beside a GPU, made only if the host asks for it
  Allocation device_{nullptr, nullptr};
  std::size_t current_ = 0;  ///< how many leading bytes of the host's copy are up to date
  bool edited_ = false;
  bool sent_ = false;
  bool written_by_kernels_ = false;
};

/// All the GPU memory that one fit's kernels can reach. It serves one thread at a time.
class Workspace {
 public:
  std::shared_ptr<Memory> allocate(std::size_t bytes, Contents contents);
  void send();

 private:
  std::vector<std::weak_ptr<Memory>> members_;
};

}  // namespace nadir
