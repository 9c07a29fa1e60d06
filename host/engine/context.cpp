#include "host/engine/context.hpp"

#include "host/core/parallel.hpp"
#include "host/diagnostics/memory_draws.hpp"

namespace nadir {

void Context::begin() const {
  set_threads(threads);
  throw_if_cancelled();
}

void Context::throw_if_cancelled() const {
  if (stop.stop_requested()) throw Cancelled();
}

void Context::progress(std::string_view task, double share) const {
  throw_if_cancelled();
  if (on_progress) on_progress(task, share);
}

std::shared_ptr<DrawStore> Context::draw_store(const std::string& name) const {
  return draw_sink ? draw_sink(name) : std::make_shared<MemoryDraws>();
}

}  // namespace nadir
