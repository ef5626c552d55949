#include "harness/bench/timing_batches.h"

#include <set>
#include <vector>

#include "gtest/gtest.h"

namespace ablate {
namespace {

TEST(TimingBatches, FitTheRoomAndStartWithTheBaselineWherePossible) {
  using Batches = std::vector<std::vector<size_t>>;
  const std::vector<int64_t> bytes = {3, 3, 4, 8, 7, 1};
  EXPECT_EQ(BatchesToTime(bytes, 100), (Batches{{0, 1, 2, 3, 4, 5}}));
  EXPECT_EQ(BatchesToTime(bytes, 10), (Batches{{3}, {0, 1, 2}, {0, 4}, {0, 5}}));
}

TEST(TimingBatches, AMachineThatSlowsBetweenThemChangesNoTime) {
  const auto true_ms = [](size_t index) { return 10.0 + static_cast<double>(index % 7); };
  const auto batches = BatchesToTime(std::vector<int64_t>(60, 1), 1000);
  ASSERT_GT(batches.size(), 2);
  DriftCorrection drift;
  double slowness = 1;
  std::set<size_t> timed;
  for (const std::vector<size_t>& batch : batches) {
    std::vector<std::vector<double>> ms;
    ms.reserve(batch.size());
    for (const size_t index : batch) ms.emplace_back(3, slowness * true_ms(index));
    drift.Apply(batch, ms);
    for (size_t i = 0; i < batch.size(); ++i) EXPECT_NEAR(ms[i][0], true_ms(batch[i]), 1e-9);
    timed.insert(batch.begin(), batch.end());
    slowness *= 1.3;
  }
  EXPECT_EQ(timed.size(), 60);
}

}  // namespace
}  // namespace ablate
