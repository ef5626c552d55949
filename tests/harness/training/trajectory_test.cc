// Any edit to the engine changes run ids, unless same_scores.txt vouches for it. This is a second
// guard on such a claim. If it fails: raise the version and add its losses; never edit a row.

#include <gtest/gtest.h>

#include <map>

#include "harness/training/numerics_version.h"
#include "harness/training/trainer.h"
#include "tests/harness/training/small_case.h"

namespace ablate {
namespace {

// The tenth step's loss for each of the cases below.
std::map<int, std::vector<double>> LossesByVersion() {
  return {
      {1, {2.444111, 2.282966, 2.773552, 2.616487, 2.634531, 2.446574}},
  };
}

// Instruction sets differ from each other by rounding.
constexpr double kTolerance = 2e-5;

double TenthLoss(std::string_view variant, std::string_view architecture, const char* optimizer) {
  SmallCase c(variant, architecture, 0.1);
  c.training.steps = 10;
  c.training.optimizer = {optimizer};
  Trainer trainer(*c.model, c.training, Random(2), 1);
  for (int step = 0; step < 9; ++step) trainer.Step(step, c.batch);
  return trainer.Step(9, c.batch);
}

TEST(Trajectory, IsThatOfTheNumericsVersion) {
  const std::vector<double> losses = {
      TenthLoss("vanilla", "encoder_decoder", "adamw"),
      TenthLoss("nanogpt", "decoder", "adamw"),
      TenthLoss("llama+talking_heads", "encoder", "adafactor"),
      TenthLoss("lightweight_conv+moe", "decoder", "adamw"),
      TenthLoss("dynamic_conv+product_key_memory", "decoder", "adamw"),
      TenthLoss("linear_attention+adaptive_softmax", "decoder", "adamw"),
  };
  const std::vector<double> expected = LossesByVersion().at(kNumericsVersion);
  for (size_t i = 0; i < losses.size(); ++i)
    EXPECT_NEAR(losses[i], expected.at(i), kTolerance) << i;
}

}  // namespace
}  // namespace ablate
