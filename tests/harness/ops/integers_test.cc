#include "harness/ops/integers.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "harness/tensor/arena.h"
#include "harness/tensor/pass.h"

namespace ablate {
namespace {

using testing::ElementsAre;

class IntegersTest : public testing::Test {
 protected:
  static std::vector<int32_t> Of(const Indices& x) {
    return {x.values().begin(), x.values().end()};
  }

  Arena arena_;
  Pass pass_{arena_, {}};
};

TEST_F(IntegersTest, Broadcast) {
  const Indices offsets = Arange(3) - Arange(2).Reshaped({2, 1});
  EXPECT_EQ(offsets.shape(), Shape({2, 3}));
  EXPECT_THAT(Of(offsets), ElementsAre(0, 1, 2, -1, 0, 1));
  EXPECT_THAT(Of(Where(offsets < 1, Abs(offsets) * 5, Arange(3, 7))),
              ElementsAre(0, 8, 9, 5, 0, 9));
  EXPECT_THROW(Arange(3) + Arange(2), ShapeError);
}

TEST_F(IntegersTest, RoundAsPyTorchDoes) {
  EXPECT_THAT(Of(Arange(5, -3) / 2), ElementsAre(-2, -1, -1, 0, 0));
  EXPECT_THAT(Of(ToIndices(Multiples({0.75}, Arange(5, -2)))), ElementsAre(-1, 0, 0, 0, 1));
  EXPECT_THAT(Of(Bucketize(Arange(5), {1, 2.5, 3})), ElementsAre(0, 1, 1, 3, 3));
}

TEST_F(IntegersTest, HashInSixtyFourBits) {
  // Python's (50000 * 2654435761 ^ 7 * 40503) % 1000, and with 50001.
  EXPECT_THAT(Of(HashPairs(Arange(2, 50000), Arange(1, 7), 2654435761, 40503, 1000)),
              ElementsAre(249, 32));
}

}  // namespace
}  // namespace ablate
