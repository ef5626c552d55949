#include "harness/bench/timing_batches.h"

#include "harness/bench/step_time.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

constexpr size_t kMaxCasesAtOnce = 24;

}  // namespace

std::vector<std::vector<size_t>> BatchesToTime(std::span<const int64_t> bytes, int64_t room) {
  std::vector<std::vector<size_t>> batches = {{0}};
  int64_t held = bytes[0];
  for (size_t next = 1; next < bytes.size(); ++next) {
    const size_t count = batches.back().size();
    if (bytes[0] + bytes[next] > room) {
      batches.insert(batches.end() - 1, {next});
      continue;
    }
    if (count == kMaxCasesAtOnce || held + bytes[next] > room ||
        (count > 1 && held >= kBytesTimedInTurns)) {
      batches.push_back({0});
      held = bytes[0];
    }
    batches.back().push_back(next);
    held += bytes[next];
  }
  return batches;
}

void DriftCorrection::Apply(std::span<const size_t> batch, std::vector<std::vector<double>>& ms) {
  if (batch.front() != 0) return;
  const double now_ms = MedianOf(ms.front());
  if (!reference_ms_) reference_ms_ = now_ms;
  for (std::vector<double>& repetitions : ms) {
    for (double& time : repetitions) time *= *reference_ms_ / now_ms;
  }
}

}  // namespace ablate
