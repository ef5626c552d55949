// Variants that act through training itself: first values, constraints and further losses.

#include <gtest/gtest.h>

#include <cmath>

#include "absl/strings/match.h"
#include "harness/model/model.h"
#include "harness/ops/softmax.h"
#include "harness/training/learner.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

constexpr int32_t kLength = 6;
constexpr TaskShape kTask = {.vocabulary = 11, .max_length = kLength};

std::unique_ptr<Model> Initialized(std::string_view variant) {
  auto model = Model::Build(ResolveVariant(variant, "{width: 16}").value(), kTask).value();
  model->Initialize(Random(0));
  return model;
}

Batch AnyBatch(int rows, uint64_t seed) {
  Random random(seed);
  Batch batch = {.input = {.length = kLength, .lengths = std::vector<int32_t>(rows, kLength)}};
  for (int i = 0; i < rows * kLength; ++i) {
    batch.input.tokens.push_back(random.Below(kTask.vocabulary));
    batch.targets.push_back(random.Below(kTask.vocabulary));
  }
  return batch;
}

std::span<float> ValuesOf(const Model& model, const std::string& name) {
  return model.parameters().values(
      *std::ranges::find(model.parameters().entries(), name, &ParameterStore::Entry::name));
}

TEST(ZeroInit, ZeroesWhatWritesToTheStreamAndAnUntiedOutput) {
  const auto model = Initialized("zero_init+tied_inputs");
  for (const ParameterStore::Entry& entry : model->parameters().entries()) {
    if (entry.shape.rank() < 2) continue;
    const bool last =
        absl::StrContains(entry.name, ".out") || absl::StrContains(entry.name, ".down");
    EXPECT_EQ(std::ranges::count(model->parameters().values(entry), 0) == entry.shape.size(), last)
        << entry.name;
  }
  EXPECT_EQ(ValuesOf(*model, "embedding.output_table")[0], 0);
}

TEST(Ngpt, KeepsItsVectorsAtUnitLengthThroughTraining) {
  const auto model = Initialized("ngpt");
  const float before = ValuesOf(*model, "decoder.1.feed_forward.up.weight")[0];
  Learner learner(*model, {.learning_rate = 0.1}, Random(0), 1);
  for (int step = 0; step < 3; ++step) learner.Step(100 + step, AnyBatch(4, step));
  EXPECT_NE(ValuesOf(*model, "decoder.1.feed_forward.up.weight")[0], before);
  for (const ParameterStore::Entry& entry : model->parameters().entries()) {
    if (!entry.name.ends_with("weight") && !entry.name.ends_with("table")) continue;
    const bool rows = entry.name.ends_with("table") || entry.name.ends_with("out.weight") ||
                      entry.name.ends_with("down.weight");
    const std::span<const float> values = model->parameters().values(entry);
    std::vector<double> squares(entry.shape[rows ? 0 : 1]);
    for (int64_t i = 0; i < std::ssize(values); ++i)
      squares[rows ? i / entry.shape[1] : i % entry.shape[1]] += values[i] * values[i];
    for (const double square : squares) EXPECT_NEAR(square, 1, 1e-5) << entry.name;
  }
}

TEST(Ngpt, HasNoWarmUp) {
  EXPECT_EQ(ResolveRowConfig("ngpt", "", "{warmup: 0.2}").value().training.warmup, 0);
}

TEST(Smear, ItsGateReadsTwelveChannelsAndStartsAtZero) {
  const auto model = Initialized("smear");
  const std::span<const float> gate = ValuesOf(*model, "decoder.hooks.smear.gate.weight");
  EXPECT_EQ(std::vector(gate.begin(), gate.end()), std::vector<float>(12));
}

// Without a gradient, only the decay can move a weight.
TEST(DifferentialAttention, ItsLambdasEscapeWeightDecay) {
  const auto model = Initialized("differential_attention+zero_init");
  const auto first = [&](const std::string& name) {
    return ValuesOf(*model, "decoder.0.mixer." + name)[0];
  };
  const float lambda = first("lambda_query");
  const float query = first("query.weight");
  Learner(*model, {.learning_rate = 0.1}, Random(0), 1).Step(100, AnyBatch(4, 0));
  EXPECT_EQ(first("lambda_query"), lambda);
  EXPECT_LT(std::abs(first("query.weight")), std::abs(query));
}

TEST(DeepseekMoe, MovesEachRoutingBiasByOneStepAgainstItsLoad) {
  const auto model = Initialized("deepseek_moe");
  const std::span<float> biases = ValuesOf(*model, "decoder.0.feed_forward.router.bias");
  biases[2] = biases[5] = 4;  // so every token chooses these two
  Learner(*model, {.learning_rate = 0.1}, Random(0), 1).Step(100, AnyBatch(4, 0));
  for (int expert = 0; expert < 8; ++expert)
    EXPECT_FLOAT_EQ(biases[expert], expert == 2 || expert == 5 ? 3.999 : 0.001);
}

TEST(MultiToken, WeighsLaterTargetsLessAndLessAsTrainingGoesOn) {
  const auto model =
      Model::Build(
          ResolveVariant("vanilla", "{width: 16, output: {kind: multi_token, z_loss: 0}}").value(),
          kTask)
          .value();
  model->Initialize(Random(0));
  const Batch batch = AnyBatch(2, 0);
  for (const auto& [progress, weights] :
       std::vector<std::pair<double, std::vector<double>>>{{0, {1, 0.5, 0.25}},
                                                           {1.0 / 6, {1, 0.5, 0.125}},
                                                           {0.5, {1, 0.25, 0}},
                                                           {0.7, {1, 0, 0}}}) {
    Arena arena;
    const Pass pass(arena, {});
    model->parameters().Bind();
    Context context = {.training = true, .progress = progress};
    const Tensor log_p = LogSoftmax(
        model->readout().Scores(model->readout().Features(model->Forward(batch, context))));
    std::vector<double> losses(3);
    for (int place = 0; place < 2 * kLength; ++place) {
      for (int ahead = 0; ahead < 3 && place % kLength + ahead < kLength; ++ahead) {
        losses[ahead] -=
            log_p.data()[place * kTask.vocabulary + batch.targets[place + ahead]] / (2 * kLength);
      }
    }
    const Objective objective = model->Loss(batch, {2, 2 * kLength}, context);
    EXPECT_NEAR(*objective.loss.data(), losses[0], 1e-5);
    EXPECT_NEAR(*objective.total.data(),
                losses[0] + weights[1] * losses[1] + weights[2] * losses[2], 1e-5);
  }
}

// Both have the same weights and batch, so only the trainer's progress can part them.
TEST(MultiToken, IsPlainTrainingInItsLastThird) {
  const auto after_step = [](std::string_view variant, int64_t step) {
    const auto model = Initialized(variant);
    Learner(*model, {.steps = 90, .epsilon = 1}, Random(0), 1).Step(step, AnyBatch(4, 0));
    return ValuesOf(*model, "decoder.final_norm.bias")[0];
  };
  EXPECT_NEAR(after_step("multi_token", 61) / after_step("vanilla", 61), 1, 1e-4);
  EXPECT_GT(std::abs(after_step("multi_token", 20) / after_step("vanilla", 20) - 1), 1e-2);
}

}  // namespace
}  // namespace ablate
