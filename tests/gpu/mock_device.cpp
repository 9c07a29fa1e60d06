#include "tests/gpu/mock_device.hpp"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <system_error>

#include "kernels/teams/cuda/device.hpp"

namespace nadir::testing {
namespace {

struct Order {
  enum class Kind { upload, download, fill, launch } kind = Kind::launch;
  void* address = nullptr;
  std::size_t count = 0;  ///< of bytes, or of calls
  int byte = 0;
  void (*block)(const Call&) = nullptr;
};

std::size_t from_environment(const char* name, std::size_t usual) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr ? std::stoull(text) : usual;
}

class Card {
 public:
  Card()
      : memory_(
            mmap(nullptr, bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
    std::array<int, 2> ends{};
    if (memory_ == MAP_FAILED ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
    const bool card = fork() == 0;
    socket_ = ends.at(card ? 1 : 0);
    close(ends.at(card ? 0 : 1));
    if (card) serve();
  }

  std::size_t free_bytes() {
    const std::scoped_lock lock(mutex_);
    std::size_t free = bytes_;
    for (const auto& [start, size] : taken_) free -= size;
    return free;
  }

  /// The first gap that is wide enough. New memory reads as NaN.
  void* allocate(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    auto* place = static_cast<std::byte*>(memory_);
    for (const auto& [start, size] : taken_) {
      if (place + bytes <= start) break;
      place = start + size;
    }
    if (place + bytes > static_cast<std::byte*>(memory_) + bytes_) {
      throw cuda::Failure("hold the batch", "out of memory");
    }
    taken_[place] = bytes;
    ask({Order::Kind::fill, place, bytes, 0xff});
    return place;
  }

  void release(void* memory) {
    const std::scoped_lock lock(mutex_);
    taken_.erase(static_cast<std::byte*>(memory));
  }

  /// Copies `from` the host or `to` it, if the order is a copy.
  void ask(const Order& order, const void* from = nullptr, void* to = nullptr) {
    const std::scoped_lock lock(mutex_);
    char done = 0;
    if (!put(&order, sizeof order) || (from != nullptr && !put(from, order.count)) ||
        (to != nullptr && !get(to, order.count)) || !get(&done, 1)) {
      throw cuda::Failure("finish a kernel", "the mock device died");
    }
  }

 private:
  bool put(const void* data, std::size_t bytes) const {
    return send(socket_, data, bytes, MSG_NOSIGNAL) == static_cast<ssize_t>(bytes);
  }
  bool get(void* data, std::size_t bytes) const {
    return recv(socket_, data, bytes, MSG_WAITALL) == static_cast<ssize_t>(bytes);
  }

  [[noreturn]] void serve() const {
    mprotect(memory_, bytes_, PROT_READ | PROT_WRITE);
    std::size_t launches = from_environment("NADIR_MOCK_GPU_LAUNCHES", SIZE_MAX);
    for (Order order; get(&order, sizeof order); put("", 1)) {
      if (order.kind == Order::Kind::upload) get(order.address, order.count);
      if (order.kind == Order::Kind::download) put(order.address, order.count);
      if (order.kind == Order::Kind::fill) std::memset(order.address, order.byte, order.count);
      if (order.kind != Order::Kind::launch) continue;
      if (launches-- == 0) break;
      // Blocks may run in any order, so these run backwards.
      for (std::size_t i = order.count; i-- > 0;) order.block(static_cast<Call*>(order.address)[i]);
    }
    _exit(0);
  }

  std::size_t bytes_ = from_environment("NADIR_MOCK_GPU_MB", 1024) << 20U;
  void* memory_;
  int socket_ = -1;
  std::recursive_mutex mutex_;
  std::map<std::byte*, std::size_t> taken_;
};

/// Made before any other static object, so that it is there for them and outlives them.
[[gnu::init_priority(101)]] Card mock_card;

}  // namespace

void launch_on_mock(void (*block)(const Call&), std::span<const Call> calls) {
  mock_card.ask(
      {.address = const_cast<Call*>(calls.data()), .count = calls.size(), .block = block});
}

}  // namespace nadir::testing

namespace nadir::cuda {

using testing::mock_card;
using Kind = testing::Order::Kind;

std::optional<Device> find_device() { return Device{"mock", mock_card.free_bytes()}; }
void* allocate(std::size_t bytes) { return mock_card.allocate(bytes); }
void release(void* memory) noexcept { mock_card.release(memory); }
void clear(void* memory, std::size_t bytes) { mock_card.ask({Kind::fill, memory, bytes}); }
void finish() {}

void upload(void* to, const void* from, std::size_t bytes) {
  mock_card.ask({Kind::upload, to, bytes}, from);
}

void download(void* to, const void* from, std::size_t bytes) {
  mock_card.ask({Kind::download, const_cast<void*>(from), bytes}, nullptr, to);
}

}  // namespace nadir::cuda
