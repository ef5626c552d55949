#include "harness/training/learner.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "harness/kernels/matmul.h"
#include "harness/training/cost.h"
#include "harness/training/inference.h"
#include "harness/training/shards.h"
#include "tests/harness/training/small_case.h"

namespace ablate {
namespace {

std::vector<float> TrainedWeights(std::string_view architecture, int64_t shards, int threads,
                                  Precision precision = Precision::kFp32) {
  SmallCase c("vanilla", architecture, 0.1);
  c.training.precision = precision;
  c.training.shards = shards;
  c.training.epsilon = 1;  // so that the updates follow the gradients' size, not just their sign
  c.training.learning_rate = 10;
  c.batch.targets[3] = kUnscored;
  Learner learner(*c.model, c.training, Random(2), threads);
  for (int step = 0; step < 3; ++step) learner.Step(step, c.batch);
  const std::span<float> values = c.model->parameters().values();
  return {values.begin(), values.end()};
}

TEST(Learner, ThreadsChangeNoBitAndShardsOnlyRounding) {
  for (const std::string_view architecture : kArchitectureNames) {
    const std::vector<float> weights = TrainedWeights(architecture, 3, 1);
    EXPECT_EQ(weights, TrainedWeights(architecture, 3, 2));
    EXPECT_EQ(weights, TrainedWeights(architecture, 3, 4));
    const std::vector<float> unsharded = TrainedWeights(architecture, 1, 1);
    for (size_t i = 0; i < weights.size(); ++i) ASSERT_NEAR(weights[i], unsharded[i], 1e-6);
  }
}

// With rate = ε, AdamW moves each weight by its gradient.
TEST(Learner, SlicesAddUpToTheGradientOfOnePass) {
  for (const std::string_view variant : {"vanilla", "switch", "block_sharing", "adaptive_input"}) {
    StepCase c = MakeBenchCase(variant, {"sliced", 2, 24, 3, 64, 13, 40}, "decoder").value();
    c.model.dropout = 0.1;
    c.training = {.shards = 1, .learning_rate = 1e6, .warmup = 0, .epsilon = 1e6};
    c.training.weight_decay = c.training.clip = 0;
    const std::unique_ptr<Model> model = Model::Build(c.model, c.shape).value();
    model->Initialize(Random(1));
    const Batch& batch = c.batches[0];
    ASSERT_GT(SlicesOf(batch, *model).count(), 1) << variant;

    const std::span<float> values = model->parameters().values();
    const std::vector<float> before(values.begin(), values.end());
    std::vector<float> gradient(values.size());
    float loss = 0;
    {
      Arena arena;
      const Pass pass(arena, {.differentiate = true});
      model->parameters().Bind(gradient.data());
      Context context = {.training = true, .noise = {Random(2).Fork(0), 0}};
      loss = *model->Differentiate(batch, {batch.rows(), batch.CountScored()}, context).data();
    }
    EXPECT_NEAR(Learner(*model, c.training, Random(2), 1).Step(0, batch), loss, 1e-5) << variant;
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_NEAR(before[i] - values[i], gradient[i], 1e-6) << variant;
  }
}

TEST(Learner, Bf16StaysNearFp32WithTheSameBitsAtAnyThreadCount) {
  const std::vector<float> weights = TrainedWeights("decoder", 3, 1, Precision::kBf16);
  EXPECT_EQ(weights, TrainedWeights("decoder", 3, 2, Precision::kBf16));
  const std::vector<float> exact = TrainedWeights("decoder", 3, 1);
  EXPECT_NE(weights, exact);
  for (size_t i = 0; i < weights.size(); ++i) ASSERT_NEAR(weights[i], exact[i], 0.02);
}

TEST(Learner, Bf16MultipliesByEachStepsOwnWeights) {
  SmallCase c("vanilla");
  c.training.precision = Precision::kBf16;
  c.training.shards = 1;
  c.training.learning_rate = 1;
  Learner learner(*c.model, c.training, Random(2), 1);
  for (int step = 0; step < 3; ++step) {
    Arena arena;
    const kernels::ScopedProductMode mode({Precision::kBf16});
    const Pass pass(arena, {});
    c.model->parameters().Bind();
    Context context;
    const BatchTotals totals = {c.batch.rows(), c.batch.CountScored()};
    const float loss = *c.model->Loss(c.batch, totals, context).loss.data();
    EXPECT_EQ(learner.Step(step, c.batch), loss) << step;
  }
}

// After one step AdamW's first moment is (1 - β₁) times the clipped gradient.
TEST(Learner, ClipsTheWholeGradient) {
  const auto gradient_norm = [](double clip) {
    SmallCase c("vanilla");
    // AdamW then moves each weight by its gradient.
    c.training = {
        .learning_rate = 1e6, .warmup = 0, .epsilon = 1e6, .weight_decay = 0, .clip = clip};
    const std::span<float> values = c.model->parameters().values();
    std::vector<float> moved(values.begin(), values.end());
    Learner learner(*c.model, c.training, Random(2), 1);
    learner.Step(0, c.batch);
    std::ranges::transform(moved, values, moved.begin(), std::minus());
    return std::sqrt(std::inner_product(moved.begin(), moved.end(), moved.begin(), 0.0));
  };
  EXPECT_NEAR(gradient_norm(0.25), 0.25, 1e-5);
  EXPECT_GT(gradient_norm(0), 0.5);
  EXPECT_EQ(gradient_norm(1000), gradient_norm(0));
}

TEST(Learner, ReportsDivergenceAndLeavesTheWeights) {
  SmallCase c("vanilla");
  const std::span<float> values = c.model->parameters().values();
  values[0] = INFINITY;
  const float other = values[100];
  EXPECT_TRUE(std::isnan(Learner(*c.model, c.training, Random(2), 1).Step(0, c.batch)));
  EXPECT_EQ(values[100], other);
}

TEST(Learner, ASteadyStepTakesNoMemoryAndMakesNoPrimitive) {
  SmallCase c("vanilla", "encoder_decoder", 0.1);
  Learner learner(*c.model, c.training, Random(2), 1);
  learner.Step(0, c.batch);
  const int64_t bytes = learner.bytes();
  c.training.score_at = ScoreAt::kLast;  // the best weights are the run's, and not the learner's
  const size_t primitives = kernels::MatMulImplementations().size();
  for (int step = 1; step < 4; ++step) learner.Step(step, c.batch);
  EXPECT_EQ(learner.bytes(), bytes);
  EXPECT_EQ(kernels::MatMulImplementations().size(), primitives);
  EXPECT_NEAR(EstimateCost(*c.model, c.training, c.batch, 1).peak_bytes, bytes, 0.01 * bytes);
}

TEST(EstimateCost, MatchesNanoGptsCountsWithoutAllocating) {
  const StepCase c = MakeBenchCase("nanogpt", kBenchShapes[1], "decoder").value();
  const auto model = Model::Build(c.model, c.shape).value();
  const Cost cost = EstimateCost(*model, c.training, c.batches[0], 1);
  EXPECT_EQ(cost.parameters, 804'096);
  const double per_token = 4 * (12 * 128 * 128 + (64 + 1) * 128) + 65 * 128;
  EXPECT_EQ(cost.flops_per_step, 6 * per_token * 64 * 12);
  EXPECT_TRUE(model->parameters().values().empty());
}

TEST(Model, VariantsShareTheFirstValuesOfTensorsOfOneName) {
  const auto values = [](std::string_view variant, const std::string& name) {
    const SmallCase c(variant);
    const ParameterStore& store = c.model->parameters();
    const auto entry = std::ranges::find(store.entries(), name, &ParameterStore::Entry::name);
    return std::vector(store.values(*entry).begin(), store.values(*entry).end());
  };
  const std::string name = "decoder.1.mixer.query.weight";
  EXPECT_EQ(values("vanilla", name), values("learned_position+swiglu", name));
  EXPECT_NE(values("vanilla", name), values("vanilla", "decoder.0.mixer.query.weight"));
}

TEST(Inference, AgreesWithTheTrainingLossAtAnyThreadCount) {
  SmallCase c("vanilla");
  c.batch.targets[20] = kUnscored;
  const Predictions predictions = Inference(*c.model, 1).Predict(c.batch);
  EXPECT_EQ(predictions.losses, Inference(*c.model, 2).Predict(c.batch).losses);
  EXPECT_EQ(predictions.losses[20], 0);
  EXPECT_NEAR(std::reduce(predictions.losses.begin(), predictions.losses.end(), 0.0) /
                  c.batch.CountScored(),
              Learner(*c.model, c.training, Random(2), 1).Step(0, c.batch), 1e-5);
}

// A greedy continuation is the one that, fed back whole, is chosen at every position.
TEST(Inference, GeneratesWhatWholePassesWouldChoose) {
  for (const std::string_view architecture : {"decoder", "encoder_decoder"}) {
    SmallCase c("untied_embeddings", architecture);
    Batch prompts = c.batch;
    prompts.input.lengths = {2, 7, 3, 18, 2};
    Inference inference(*c.model, 2);
    const auto outputs = inference.Generate(prompts, 9, -1);
    for (int64_t row = 0; row < 5; ++row) {
      ASSERT_EQ(outputs[row].size(), row == 3 ? 2 : 9);
      const int64_t start = row * 19 + prompts.input.lengths[row];
      std::copy_n(outputs[row].begin(), outputs[row].size() - 1, &c.batch.input.tokens[start]);
      const std::vector<int32_t> choices = inference.Predict(c.batch).choices;
      EXPECT_TRUE(std::equal(outputs[row].begin(), outputs[row].end(), &choices[start - 1])) << row;
    }
    const int32_t end = outputs[1][4];
    EXPECT_EQ(inference.Generate(prompts, 9, end)[1],
              std::vector(outputs[1].begin(), std::ranges::find(outputs[1], end)));
  }
}

TEST(Inference, ALargeModelDecodesAFewRowsAsItDoesMany) {
  const StepCase c = MakeBenchCase("nanogpt", {"wide", 2, 512, 4, 9, 17, 50}, "decoder").value();
  const auto model = Model::Build(c.model, c.shape).value();
  model->Initialize(Random(1));
  Batch prompts = c.batches[0];
  prompts.input.lengths.assign(17, 2);
  auto many = Inference(*model, 1).Generate(prompts, 7, -1);
  many.resize(3);
  for (const int threads : {1, 2}) {
    EXPECT_EQ(Inference(*model, threads).Generate(prompts.Rows(0, 3), 7, -1), many);
  }
}

TEST(MeasureStepMs, TimesEachCaseSeveralTimes) {
  const std::vector<StepCase> cases = {SmallCase("vanilla").step_case, SmallCase("rope").step_case};
  const auto times = MeasureStepMs(cases, 1);
  ASSERT_EQ(times.size(), 2);
  for (const std::vector<double>& rounds : times) {
    EXPECT_EQ(std::ranges::count_if(rounds, [](double ms) { return std::isnormal(ms); }), 7);
  }
}

}  // namespace
}  // namespace ablate
