#include "host/core/parallel.hpp"

#include <omp.h>

#include <exception>

namespace nadir {

void set_threads(int count) {
  static const int available = omp_get_max_threads();
  omp_set_num_threads(count > 0 ? count : available);
}

int thread_count() { return omp_get_max_threads(); }

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  if (count <= 1 || omp_in_parallel() != 0) {
    for (std::size_t index = 0; index < count; ++index) body(index);
    return;
  }
  std::exception_ptr failure;
  std::size_t failed = count;
#pragma omp parallel for schedule(dynamic)
  for (std::size_t index = 0; index < count; ++index) {
    try {
      body(index);
    } catch (...) {
#pragma omp critical(nadir_parallel_failure)
      if (index < failed) {
        failed = index;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace nadir
