// Ten steps of several models, against the losses of the first release. An edit that is meant to
// change only speed must keep them.

#include <gtest/gtest.h>

#include "harness/training/learner.h"
#include "harness/variant/variants.h"
#include "tests/harness/training/small_case.h"

namespace ablate {
namespace {

// Instruction sets differ from each other by rounding.
constexpr double kTolerance = 2e-5;

double TenthLoss(std::string_view variant, std::string_view architecture, const char* optimizer) {
  SmallCase c(variant, architecture, 0.1);
  if (variant == "nanogpt") {  // which then started at 0.02 at every width
    const auto init = static_cast<size_t>(Slot::kInit);
    c.step_case.model.components[init] =
        ResolveVariant("vanilla", "{init: gpt2}").value().components[init];
    c.model = Model::Build(c.step_case.model, c.step_case.shape).value();
    c.model->Initialize(Random(1));
  }
  c.training.steps = 10;
  c.training.optimizer = {optimizer};
  Learner learner(*c.model, c.training, Random(2), 1);
  for (int step = 0; step < 9; ++step) learner.Step(step, c.batch);
  return learner.Step(9, c.batch);
}

TEST(Trajectory, IsThatOfTheFirstRelease) {
  const std::vector<double> losses = {
      TenthLoss("vanilla", "encoder_decoder", "adamw"),
      TenthLoss("nanogpt", "decoder", "adamw"),
      TenthLoss("llama+talking_heads", "encoder", "adafactor"),
      TenthLoss("lightweight_conv+moe", "decoder", "adamw"),
      TenthLoss("dynamic_conv+product_key_memory", "decoder", "adamw"),
      TenthLoss("linear_attention+adaptive_softmax", "decoder", "adamw"),
  };
  const std::vector<double> expected = {2.444111, 2.282966, 2.773552, 2.616487, 2.634531, 2.446574};
  for (size_t i = 0; i < losses.size(); ++i)
    EXPECT_NEAR(losses[i], expected.at(i), kTolerance) << i;
}

}  // namespace
}  // namespace ablate
