#ifndef HARNESS_BENCH_TIMING_BATCHES_H_
#define HARNESS_BENCH_TIMING_BATCHES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace ablate {

// Splits cases that hold `bytes` each into batches that fit in `room`, as indices. The machine's
// speed drifts between batches, so each starts with case 0, unless there is no room beside it.
std::vector<std::vector<size_t>> BatchesToTime(std::span<const int64_t> bytes, int64_t room);

// Gives every batch's times as at the speed at which the machine first ran case 0.
class DriftCorrection {
 public:
  // `ms` has the repetitions of each case in `batch`.
  void Apply(std::span<const size_t> batch, std::vector<std::vector<double>>& ms);

 private:
  std::optional<double> reference_ms_;
};

}  // namespace ablate

#endif  // HARNESS_BENCH_TIMING_BATCHES_H_
