// The one parallel loop.
#pragma once

#include <cstddef>
#include <functional>

namespace nadir {

/// Sets the threads of every later loop; 0 means all the cores that this process may use.
void set_threads(int count);
int thread_count();

/// Calls body(0..count-1) in any order, then rethrows the exception of the lowest failed index.
/// Inside another such loop it runs serially, unless that loop has a single item.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body);

}  // namespace nadir
