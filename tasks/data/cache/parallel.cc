#include "tasks/data/cache/parallel.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace ablate {

void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> work) {
  constexpr size_t kMaxThreads = 8;
  std::atomic<size_t> taken = 0;
  const auto take = [&] {
    for (size_t i = taken++; i < count; i = taken++) work(i);
  };
  const auto threads = std::min<size_t>({count, std::thread::hardware_concurrency(), kMaxThreads});
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < threads) helpers.emplace_back(take);
  take();
}

}  // namespace ablate
