// A team of real threads with scalar lanes and barriers: a CUDA block as ThreadSanitizer can see
// it.
#pragma once

#include <barrier>
#include <thread>
#include <vector>

#include "kernels/teams/team.hpp"

namespace nadir::testing {

/// Pack the data as for Target::scalar, or with any other `pack` width.
template <class T, int pack = 1>
class ThreadTeam {
 public:
  using Lane = T;
  using Real = T;
  static constexpr int width = pack;

  /// Calls body(team) on each of `members` threads.
  template <class Body>
  static void run(int members, Body body) {
    Shared shared{std::barrier<>(members), std::vector<const void*>(members)};
    std::vector<std::jthread> threads;
    threads.reserve(members);
    for (int rank = 0; rank < members; ++rank) {
      threads.emplace_back([&, rank] {
        ThreadTeam team(shared, rank);
        body(team);
      });
    }
  }

  template <class Body>
  void each(int count, Body&& body) {
    const auto members = static_cast<int>(shared_.totals.size());
    for (int item = rank_; item < count; item += members) body(item);
  }

  template <std::size_t count>
  std::array<double, count> sum(const lane::Totals<T, count>& totals) {
    shared_.totals[rank_] = &totals;
    sync();
    std::array<double, count> sums{};
    for (const void* member : shared_.totals) {
      const auto& parts = *static_cast<const lane::Totals<T, count>*>(member);
      for (std::size_t i = 0; i < count; ++i) sums[i] += parts[i].own_sum();
    }
    sync();
    return sums;
  }

  void sync() { shared_.barrier.arrive_and_wait(); }
  bool leader() const { return rank_ == 0; }

 private:
  struct Shared {
    std::barrier<> barrier;
    std::vector<const void*> totals;
  };

  ThreadTeam(Shared& shared, int rank) : shared_(shared), rank_(rank) {}

  Shared& shared_;
  int rank_;
};

}  // namespace nadir::testing
