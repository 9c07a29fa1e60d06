// Room for the arrays that hold a whole file.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace nadir {

/// Reserves, and asks for huge pages as NumPy does: faults on small pages otherwise take a third of
/// the time to read a large table. The kernel is free to ignore the advice.
template <class Container>
void reserve_large(Container& container, std::size_t count) {
  constexpr std::size_t huge_page = std::size_t{1} << 21U;
  container.reserve(count);
  const std::size_t bytes = count * sizeof(*container.data());
  if (bytes < 2 * huge_page) return;
  auto* start = reinterpret_cast<char*>(container.data());
  const std::size_t skipped = huge_page - reinterpret_cast<std::uintptr_t>(start) % huge_page;
  madvise(start + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace nadir
