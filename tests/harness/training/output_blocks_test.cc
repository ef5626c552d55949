#include <gtest/gtest.h>

#include <cmath>
#include <memory>
#include <string_view>
#include <vector>

#include "harness/bench/shapes.h"
#include "harness/model/model.h"
#include "harness/tensor/arena.h"
#include "harness/training/cost.h"

namespace ablate {
namespace {

struct Differentiated {
  float loss = 0;
  std::vector<float> gradient;
  int64_t bytes = 0;
};

// 600 places with 20,000 logits each make two whole blocks and a short one.
Differentiated DifferentiateLargeOutput(std::string_view variant, bool in_blocks) {
  StepCase c = MakeBenchCase(variant, {"wide", 1, 16, 2, 100, 6, 20000}, "decoder").value();
  const std::unique_ptr<Model> model = Model::Build(c.model, c.shape).value();
  model->Initialize(Random(1));
  Batch& batch = c.batches[0];
  batch.targets[3] = kUnscored;
  const BatchTotals totals = {batch.rows(), batch.CountScored()};

  Differentiated result = {.gradient = std::vector<float>(model->parameters().buffer_size())};
  Arena arena;
  Pass pass(arena, {.differentiate = true});
  model->parameters().Bind(result.gradient.data());
  Context context = {.training = true};
  if (in_blocks) {
    result.loss = *model->Differentiate(batch, totals, context).data();
  } else {
    const Objective objective = model->Loss(batch, totals, context);
    pass.Backward(objective.total);
    result.loss = *objective.loss.data();
  }
  result.bytes = arena.bytes();
  return result;
}

TEST(OutputBlocks, GiveTheLossAndGradientOfTheWholeInLessMemory) {
  for (const std::string_view variant :
       {"vanilla", "switch", "mixture_of_softmaxes", "multi_token"}) {
    const Differentiated whole = DifferentiateLargeOutput(variant, false);
    const Differentiated blocks = DifferentiateLargeOutput(variant, true);
    EXPECT_NEAR(blocks.loss, whole.loss, 1e-5 * whole.loss) << variant;
    double error = 0;
    double size = 0;
    for (size_t i = 0; i < whole.gradient.size(); ++i) {
      error += std::pow(blocks.gradient[i] - whole.gradient[i], 2);
      size += std::pow(whole.gradient[i], 2);
    }
    EXPECT_LT(std::sqrt(error / size), 1e-5) << variant;
    EXPECT_LT(blocks.bytes, 0.7 * whole.bytes) << variant;
  }
}

TEST(OutputBlocks, KeepTheLogitsMemoryFromGrowingWithTheBatch) {
  const auto cost = [](int64_t rows) {
    const StepCase c =
        MakeBenchCase("vanilla", {"wide", 1, 16, 2, 256, rows, 50000}, "decoder").value();
    return EstimateCost(*Model::Build(c.model, c.shape).value(), c.training, c.batches[0], 1);
  };
  EXPECT_LT(cost(40).peak_bytes, 1.1 * cost(4).peak_bytes);
  EXPECT_DOUBLE_EQ(cost(40).flops_per_step, 10 * cost(4).flops_per_step);
}

}  // namespace
}  // namespace ablate
