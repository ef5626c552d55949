#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "harness/training/model_optimizer.h"
#include "harness/training/schedule.h"
#include "harness/variant/horizons.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

using Doubles = std::vector<double>;
using Rule = std::function<void(int step, const Doubles& gradient, Doubles& values)>;

constexpr double kRate = 0.01;

// Runs five updates of one tensor beside `rule`, with the gradient halved as clipping would.
void ExpectFollows(const char* kind, const Shape& shape, const Rule& rule) {
  ParameterStore store;
  store.Declare("before", {3}, Init::Constant(1));
  store.Declare("tensor", shape, Init::Normal(0.5));
  store.Initialize(Random(1));
  const ParameterStore::Entry& entry = store.entries()[1];
  const std::span<float> values = store.values(entry);
  Doubles expected(values.begin(), values.end());

  const ModelOptimizer optimizer({.optimizer = {kind}}, store);
  std::vector<float> state(optimizer.state_size());
  std::vector<float> gradients(store.buffer_size());
  Random random(2);
  for (int step = 0; step < 5; ++step) {
    Doubles gradient;
    for (int64_t i = 0; i < shape.size(); ++i) {
      gradients[entry.offset + i] = random.Normal() * (1 + i % 7) * (1 + step % 2);
      gradient.push_back(gradients[entry.offset + i] * 0.5);
    }
    optimizer.Apply({step, kRate, gradients.data(), 0.5, state, 2});
    rule(step + 1, gradient, expected);
  }
  for (size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(values[i], expected[i], 1e-6) << i;
}

double Rms(const Doubles& x) {
  double sum = 0;
  for (const double value : x) sum += value * value;
  return std::sqrt(sum / x.size());
}

TEST(Adafactor, FollowsItsFormulaFactoredOrNot) {
  for (const Shape& shape : {Shape{7, 131}, Shape{129, 131}}) {
    const int64_t columns = shape[1];
    Doubles v(shape.size());
    ExpectFollows("adafactor", shape, [&](int t, const Doubles& g, Doubles& x) {
      const double decay = 1 - std::pow(t, -0.8);
      Doubles row_sums(shape[0]);
      Doubles column_sums(columns);
      double total = 0;
      for (size_t i = 0; i < x.size(); ++i) {
        v[i] = decay * v[i] + (1 - decay) * g[i] * g[i];
        row_sums[i / columns] += v[i];
        column_sums[i % columns] += v[i];
        total += v[i];
      }
      Doubles u(x.size());
      for (size_t i = 0; i < x.size(); ++i) {
        const double factored = row_sums[i / columns] * column_sums[i % columns] / total;
        u[i] = g[i] / std::sqrt(row_sums.size() >= 128 ? factored : v[i]);
      }
      const double size = Rms(x) / std::max(1.0, Rms(u));
      for (size_t i = 0; i < x.size(); ++i) x[i] -= kRate * (size * u[i] + 0.1 * x[i]);
    });
  }
}

TEST(LearningRate, WarmsUpThenDecays) {
  TrainingConfig config = {.steps = 100, .learning_rate = 2, .warmup = 0.2, .final_rate = 0.1};
  EXPECT_DOUBLE_EQ(LearningRate(config, 0), 0.1);
  EXPECT_DOUBLE_EQ(LearningRate(config, 19), 2);
  EXPECT_DOUBLE_EQ(LearningRate(config, 60), 1.1);
  EXPECT_NEAR(LearningRate(config, 99), 0.2, 1e-3);
  config.schedule = {"inverse_sqrt"};
  EXPECT_DOUBLE_EQ(LearningRate(config, 79), 1);
  config.schedule = {"constant"};
  config.warmup = 0;
  EXPECT_DOUBLE_EQ(LearningRate(config, 0), 2);
}

TEST(LearningRate, WsdStaysAtThePeakThenFallsLinearly) {
  const TrainingConfig config =
      ResolveRowConfig("wsd", "", "{steps: 100, learning_rate: 2, final_rate: 0}").value().training;
  EXPECT_DOUBLE_EQ(LearningRate(config, 4), 1);
  EXPECT_DOUBLE_EQ(LearningRate(config, 10), 2);
  EXPECT_DOUBLE_EQ(LearningRate(config, 80), 2);
  EXPECT_DOUBLE_EQ(LearningRate(config, 90), 1);
  EXPECT_NEAR(LearningRate(config, 99), 0.1, 1e-12);
}

TEST(ModelOptimizer, CountsItsOwnProducts) {
  ParameterStore store;
  store.Declare("experts", {3, 4, 10}, Init::Constant(0).As(ParameterRole::kHidden));
  store.Declare("gain", {10}, Init::Constant(1));
  const auto of = [&](std::string_view variant) {
    return ModelOptimizer(ResolveRowConfig(variant).value().training, store);
  };
  EXPECT_EQ(of("vanilla").flops(), 0);
  // Five times: [4, 10] · [10, 4], [4, 4] · [4, 4] and [4, 4] · [4, 10].
  EXPECT_EQ(of("muon").flops(), 3 * 5 * 2 * (160 + 64 + 160));
  // Three products with each side in every step, and two more, P L and a QR in every tenth.
  const double products = 2 * (160 + 400);
  const double cubes = 64 + 1000;
  EXPECT_DOUBLE_EQ(of("soap").flops(), 3 * (3.2 * products + (2 + 8.0 / 3) * cubes / 10));
  EXPECT_EQ(of("soap").period(), 10);
}

TEST(Training, PrecisionIsInTheIdOnlyIfItIsNotFp32) {
  const auto id = [](std::string_view training) {
    return ToJson(ResolveRowConfig("vanilla", "", training).value().training, JsonForm::kForIds);
  };
  EXPECT_TRUE(id("{precision: fp32}")["precision"].is_null());
  EXPECT_EQ(id("{precision: bf16}")["precision"], Json("bf16"));
}

TEST(Training, AVariantsFactorsMoveTheSuitesRatesAndDecay) {
  const auto lion =
      ResolveRowConfig("lion", "", "{learning_rate: [3e-3, 9e-3], weight_decay: 0.2}");
  EXPECT_EQ(lion.value().learning_rates, Doubles({1e-3, 3e-3}));
  EXPECT_EQ(lion->training.weight_decay, 0.6);
  EXPECT_EQ(ToJson(ResolveRowConfig("lion").value().training),
            ToJson(ResolveRowConfig("vanilla", "", "{optimizer: lion}").value().training));
  EXPECT_EQ(ResolveRowConfig("vanilla", "", "{optimizer: lion, beta2: 0.5}")->training.beta2, 0.5);
  EXPECT_EQ(ResolveRowConfig("lion", "", "{optimizer: lion}")->training.weight_decay, 0.3);
  EXPECT_FALSE(ResolveRowConfig("lion+muon").ok());
  EXPECT_FALSE(ResolveRowConfig("vanilla", "", "{optimizer: {kind: lion, refresh: 2}}").ok());
}

TrainingConfig InRunOf(int64_t steps, std::string_view variant, std::string_view training = "") {
  return TrainingOfRun(ResolveRowConfig(variant, "", training).value(), steps);
}

TEST(Horizons, AreAFiftiethOfTheRunBetweenAdamWsAndThePapers) {
  EXPECT_EQ(InRunOf(300, "lion").beta2, 0.9);
  EXPECT_EQ(InRunOf(1000, "lion").beta2, 0.95);
  EXPECT_EQ(InRunOf(5000, "lion").beta2, 0.99);
  EXPECT_EQ(InRunOf(100'000, "lion").beta2, 0.99);
  EXPECT_EQ(InRunOf(800, "vanilla", "{optimizer: lion}").beta2, 0.9375);
  EXPECT_EQ(InRunOf(800, "soap").beta1, 0.9375);
  EXPECT_EQ(InRunOf(800, "soap").beta2, 0.95);
  EXPECT_EQ(InRunOf(800, "muon").optimizer.options.Real("momentum"), 0.9375);
  EXPECT_EQ(InRunOf(2000, "muon").optimizer.options.Real("momentum"), 0.95);
  EXPECT_EQ(InRunOf(800, "schedule_free").beta2, 0.98);
  EXPECT_EQ(InRunOf(10'000, "schedule_free").beta2, 0.995);
  EXPECT_EQ(InRunOf(50'000, "schedule_free").beta2, 0.999);
  for (const int64_t steps : {1, 300, 100'000}) {
    EXPECT_EQ(InRunOf(steps, "vanilla").beta1, 0.9);
    EXPECT_EQ(InRunOf(steps, "vanilla").beta2, 0.98);
  }
}

TEST(Horizons, ThatTheUserSetStayAndAreNotPassedToAnotherOptimizer) {
  EXPECT_EQ(InRunOf(300, "vanilla", "{beta2: 0.999}").beta2, 0.999);
  EXPECT_EQ(InRunOf(300, "vanilla", "{optimizer: lion, beta2: 0.99}").beta2, 0.99);
  EXPECT_EQ(InRunOf(300, "vanilla", "{optimizer: {kind: muon, momentum: 0.95}}")
                .optimizer.options.Real("momentum"),
            0.95);
  EXPECT_EQ(InRunOf(1000, "lion", "{beta2: 0.999}").beta2, 0.95);
  EXPECT_FALSE(ResolveRowConfig("vanilla", "", "{epsilon: auto}").ok());
}

}  // namespace
}  // namespace ablate
