#include "harness/training/optimizer.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "harness/training/schedule.h"

namespace ablate {
namespace {

using Doubles = std::vector<double>;
using Rule = std::function<void(int step, const Doubles& gradient, Doubles& values)>;

constexpr double kRate = 0.01;

// Runs five updates of one tensor beside `rule`, with the gradient halved as clipping would.
void ExpectFollows(OptimizerKind kind, const Shape& shape, const Rule& rule) {
  ParameterStore store;
  store.Declare("before", {3}, Init::Constant(1));
  store.Declare("tensor", shape, Init::Normal(0.5));
  store.Initialize(Random(1));
  const ParameterStore::Entry& entry = store.entries()[1];
  const std::span<float> values = store.values(entry);
  Doubles expected(values.begin(), values.end());

  const auto optimizer = MakeOptimizer({.optimizer = kind}, store);
  std::vector<float> state(optimizer->state_size());
  std::vector<float> gradients(store.buffer_size());
  Random random(2);
  for (int step = 0; step < 5; ++step) {
    Doubles gradient;
    for (int64_t i = 0; i < shape.size(); ++i) {
      gradients[entry.offset + i] = random.Normal() * (1 + i % 7) * (1 + step % 2);
      gradient.push_back(gradients[entry.offset + i] * 0.5);
    }
    optimizer->Apply({step, kRate, gradients.data(), 0.5, state, 2});
    rule(step + 1, gradient, expected);
  }
  for (size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(values[i], expected[i], 1e-6) << i;
}

TEST(AdamW, FollowsItsFormulaAndDecaysOnlyMatrices) {
  for (const Shape& shape : {Shape{37}, Shape{7, 11}}) {
    Doubles m(shape.size());
    Doubles v(shape.size());
    ExpectFollows(OptimizerKind::kAdamW, shape, [&](int t, const Doubles& g, Doubles& x) {
      for (size_t i = 0; i < x.size(); ++i) {
        m[i] = 0.9 * m[i] + 0.1 * g[i];
        v[i] = 0.98 * v[i] + 0.02 * g[i] * g[i];
        const double step =
            m[i] / (1 - std::pow(0.9, t)) / (std::sqrt(v[i] / (1 - std::pow(0.98, t))) + 1e-8);
        x[i] -= kRate * (step + (shape.rank() == 2 ? 0.1 * x[i] : 0));
      }
    });
  }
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
    ExpectFollows(OptimizerKind::kAdafactor, shape, [&](int t, const Doubles& g, Doubles& x) {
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
  config.schedule = Schedule::kInverseSqrt;
  EXPECT_DOUBLE_EQ(LearningRate(config, 79), 1);
  config.schedule = Schedule::kConstant;
  config.warmup = 0;
  EXPECT_DOUBLE_EQ(LearningRate(config, 0), 2);
}

}  // namespace
}  // namespace ablate
