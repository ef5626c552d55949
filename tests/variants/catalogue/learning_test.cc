#include <cmath>
#include <memory>
#include <numeric>
#include <string>

#include "gtest/gtest.h"
#include "harness/training/inference.h"
#include "harness/training/learner.h"
#include "tests/variants/catalogue/catalogue.h"

namespace ablate {
namespace {

constexpr int64_t kTokens = 16;
constexpr int64_t kLength = 8;
constexpr int64_t kRows = 8;
constexpr int64_t kSteps = 30;

// The target is a fixed function of the token there or, for a class, of the row's only token.
Batch Draw(Architecture architecture, Prediction prediction, Random random) {
  Batch batch = {.input = {.length = kLength, .lengths = std::vector<int32_t>(kRows, kLength)}};
  const int64_t repeats = prediction == Prediction::kClass ? kLength : 1;
  for (int64_t i = 0; i < kRows * kLength / repeats; ++i) {
    const int32_t token = random.Below(kTokens);
    batch.input.tokens.insert(batch.input.tokens.end(), repeats, token);
    batch.targets.push_back((token * 5 + 3) % kTokens);
  }
  if (architecture == Architecture::kEncoderDecoder) batch.source = batch.input;
  return batch;
}

double MeanLoss(const Model& model, const Batch& batch) {
  const std::vector<float> losses = Inference(model, 1).Predict(batch).losses;
  return std::accumulate(losses.begin(), losses.end(), 0.0) / std::ssize(losses);
}

class EveryVariantLearns : public testing::TestWithParam<std::string> {};

// Merely lowering the loss is too easy: a model does that by learning to guess evenly.
TEST_P(EveryVariantLearns, AtTwoLayersOfWidth64) {
  int trained = 0;
  for (const std::string_view name : kArchitectureNames) {
    SCOPED_TRACE(name);
    const ablate::RowConfig setup =
        ResolveRowConfig(GetParam(),
                         absl::StrCat("{layers: 2, width: 64, architecture: ", name, "}"),
                         absl::StrCat("{learning_rate: 1e-2, shards: 1, steps: ", kSteps, "}"))
            .value();
    const Architecture architecture = setup.model.architecture;
    TaskShape shape = {.vocabulary = kTokens, .outputs = kTokens, .max_length = kLength};
    if (!Model::Build(setup.model, shape).ok()) shape.prediction = Prediction::kClass;
    const absl::StatusOr<std::unique_ptr<Model>> built = Model::Build(setup.model, shape);
    if (absl::IsFailedPrecondition(built.status())) continue;
    ASSERT_TRUE(built.ok()) << built.status();

    Model& model = **built;
    model.Initialize(Random(1));
    const Batch held_out = Draw(architecture, shape.prediction, Random(2));
    const double before = MeanLoss(model, held_out);
    Learner learner(model, setup.training, Random(3), 1);
    for (int64_t step = 0; step < kSteps; ++step) {
      const Batch batch = Draw(architecture, shape.prediction, Random(4).Fork(step));
      ASSERT_TRUE(std::isfinite(learner.Step(step, batch))) << "step " << step;
    }
    EXPECT_LT(MeanLoss(model, held_out), std::min(before, std::log(kTokens)) / 2);
    ++trained;
  }
  EXPECT_GT(trained, 0);
}

INSTANTIATE_TEST_SUITE_P(Registry, EveryVariantLearns, testing::ValuesIn(AllVariants()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace ablate
