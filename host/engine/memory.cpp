#include "host/engine/memory.hpp"

#include <cstring>
#include <new>

#include "kernels/teams/cuda/device.hpp"

namespace nadir {
namespace {

/// Whole cache lines, so that the threads of different buffers never share one.
constexpr std::size_t cache_line = 64;

}  // namespace

Memory::Memory(Target target, std::size_t bytes, Contents contents)
    : bytes_((bytes / cache_line + 1) * cache_line), contents_(contents) {
  if (target == Target::cuda) {
    device_ = {cuda::allocate(bytes_), cuda::release};
  } else {
    fetch(bytes_);
  }
}

void Memory::fetch(std::size_t bytes) {
  if (!host_) {
    host_ = {::operator new(bytes_, std::align_val_t(cache_line)),
             [](void* held) { ::operator delete(held, std::align_val_t(cache_line)); }};
  }
  if (sent_) {
    cuda::download(static_cast<std::byte*>(host_.get()) + current_,
                   static_cast<const std::byte*>(device_.get()) + current_, bytes - current_);
    current_ = bytes;
    return;
  }
  if (contents_ == Contents::zeros) std::memset(host_.get(), 0, bytes_);
  current_ = bytes_;
}

void Memory::send() {
  if (edited_) {
    cuda::upload(device_.get(), host_.get(), bytes_);
  } else if (!sent_ && contents_ == Contents::zeros) {
    cuda::clear(device_.get(), bytes_);
  }
  edited_ = false;
  sent_ = true;
  if (written_by_kernels_) current_ = 0;
}

std::shared_ptr<Memory> Workspace::allocate(std::size_t bytes, Contents contents) {
  auto memory = std::make_shared<Memory>(Target::cuda, bytes, contents);
  members_.push_back(memory);
  return memory;
}

void Workspace::send() {
  std::erase_if(members_, [](const auto& member) { return member.expired(); });
  for (const auto& member : members_) member.lock()->send();
}

}  // namespace nadir
