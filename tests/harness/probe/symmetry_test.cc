// Kernels, curves over the sample count, and the two measures of symmetry.

#include <cmath>
#include <complex>
#include <numbers>

#include "gtest/gtest.h"
#include "harness/probe/kinds/kernel_regression.h"
#include "harness/probe/kinds/sample_curve.h"
#include "harness/probe/kinds/window_symmetry.h"
#include "tests/harness/probe/bench.h"

namespace ablate {
namespace {

using Windows = std::vector<std::vector<int32_t>>;

// On whole periods of two orthogonal signs, a mode of eigenvalue λ is learnt to λ / (λ + σ² / N).
TEST(KernelRegression, LearnsEachModeAsItsEigenvalueSays) {
  constexpr int64_t kPoints = 32;
  std::vector<float> fast;
  std::vector<float> slow;
  std::vector<float> targets;
  for (int i = 0; i < kPoints; ++i) {
    fast.push_back(i % 2 == 0 ? 1 : -1);
    slow.push_back(i % 4 < 2 ? 0.25 : -0.25);
    targets.insert(targets.end(), {fast.back(), 4 * slow.back()});
  }
  KernelRegression regression(kPoints, 1);
  regression.AddFeatures(fast, std::vector{1.0F});
  regression.AddFeatures(slow, std::vector{0.25F});
  ASSERT_TRUE(regression.Factorize(2).ok());
  const double noise = 2 * (1 + 1.0 / 16);
  for (const int64_t points : {4, 12, 32}) {
    const std::vector<float> means =
        regression.Predict(points, std::span(targets).first(2 * points));
    EXPECT_NEAR(means[0], 1 / (1 + noise / points), 1e-6);
    EXPECT_NEAR(means[1], (1.0 / 16) / (1.0 / 16 + noise / points), 1e-6);
  }
}

// Random linear maps give the kernel x·x', whose fit to N < d points finds N / d of the target.
TEST(SampleCurves, OfALinearModelFollowTheShareOfDimensionsSeen) {
  constexpr int kSeeds = 16;
  const TrainingConfig training = {
      .steps = 300, .batch = 64, .learning_rate = 0.02, .weight_decay = 0};
  double half_seen = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const Bench bench(MakeGaussianTask(1, 16), "no_position", kAffine, training, seed);
    const Metrics kernel = bench.Measure("kernel", "{examples: [8, 64], initializations: 48}");
    half_seen += kernel.at("kernel_loss@examples=8") / kSeeds;
    EXPECT_LT(kernel.at("kernel_loss@examples=64"), 1e-4);
  }
  EXPECT_NEAR(half_seen, 0.5, 3 * (1.0 / 6) / std::sqrt(kSeeds));  // Beta(4, 4)

  const Bench bench(MakeGaussianTask(1, 16), "no_position", kAffine, training);
  const Metrics trained = bench.Measure("learning_curve", "{examples: [4, 64]}");
  EXPECT_GT(trained.at("trained_loss@examples=4"), 0.5);
  EXPECT_LT(trained.at("trained_loss@examples=64"), 1e-3);
}

TEST(SampleCurves, AKernelChoosesTokensButGivesNoLoss) {
  const Bench bench(
      LoadTask("memorization", "{symbols: 4, key_length: 1, values: 4, length: 8, held_out: 32}",
               Architecture::kDecoder),
      "vanilla", "{layers: 1, width: 16}");
  const Metrics metrics =
      bench.Measure("kernel", "{examples: 128, metrics: [accuracy, loss], initializations: 16}");
  EXPECT_GT(metrics.at("kernel_accuracy@examples=128"), 0.9);
  EXPECT_TRUE(std::isnan(metrics.at("kernel_loss@examples=128")));
}

TEST(SampleCurves, TheExamplesNeededAreTheLastCrossingIfThereIsOne) {
  const auto needed = [](std::string_view bar, const std::vector<double>& scores) {
    std::map<int64_t, Metrics> curve;
    for (size_t i = 0; i < scores.size(); ++i) curve[int64_t{1} << 4 * i] = {{"m", scores[i]}};
    Metrics metrics;
    AddSampleCurve("p", MakeProbe("learning_curve", bar).options, {.metric = "m"}, curve, metrics);
    return metrics.contains("p_examples_needed") ? metrics["p_examples_needed"] : -1;
  };
  EXPECT_NEAR(needed("{above: 0.5}", {0.1, 0.9, 0.4, 0.8}), 256 * 2, 1e-9);
  EXPECT_NEAR(needed("{below: 1}", {3, 2, 0}), 16 * 4, 1e-9);
  EXPECT_EQ(needed("{above: 0.5}", {0.1, 0.9, 0.4}), -1);
  EXPECT_EQ(needed("{above: 0.5}", {0.6, 0.9}), 1);
  EXPECT_EQ(needed("{above: 0.5}", {0.1, NAN, 0.9}), -1);
}

TEST(Shuffle, OfALinearModelIsTheShareOfItsWeightsOffTheirMean) {
  constexpr int64_t kLength = 6;
  Bench bench(MakeGaussianTask(kLength, 2), "sinusoidal_multiplied", kAffine);
  const std::vector<double> w = SlopesOf(bench.inference, kLength);
  std::array<double, 2> sums{};
  double squares = 0;
  for (size_t i = 0; i < w.size(); ++i) {
    sums[i % 2] += w[i];
    squares += w[i] * w[i];
  }
  const double expected = 1 - (sums[0] * sums[0] + sums[1] * sums[1]) / kLength / squares;
  ASSERT_GT(expected, 0.1);
  EXPECT_NEAR(bench.Measure("shuffle", "{examples: 2048}").at("shuffle_sensitivity"), expected,
              0.12 * expected);
}

TEST(Shuffle, IsZeroExactlyWhereTheModelCannotSeeOrder) {
  const auto score = [](std::string_view variant, Architecture architecture,
                        std::string_view keys) {
    const Bench bench(LoadTask("reverse", "{held_out: 64}", architecture), variant, keys);
    return bench.Measure("shuffle", "{}").at("shuffle_sensitivity");
  };
  EXPECT_LT(score("no_position", Architecture::kEncoder, "{architecture: encoder, width: 16}"),
            1e-9);
  EXPECT_GT(score("rope", Architecture::kEncoder, "{architecture: encoder, width: 16}"), 1e-4);
  // One causal layer sees a set. A second can tell order from what each position saw.
  EXPECT_LT(score("no_position", Architecture::kDecoder, "{layers: 1, width: 16}"), 1e-9);
  EXPECT_GT(score("no_position", Architecture::kDecoder, "{layers: 2, width: 16}"), 1e-4);
}

// Each token repeats the last with probability `stickiness`, and is otherwise uniform.
Windows Chain(int64_t count, int64_t length, int64_t vocabulary, double stickiness) {
  Random random(3);
  Windows windows(count);
  for (std::vector<int32_t>& window : windows) {
    while (std::ssize(window) < length) {
      window.push_back(!window.empty() && random.Uniform() < stickiness ? window.back()
                                                                        : random.Below(vocabulary));
    }
  }
  return windows;
}

// Its C_k are one matrix times s_k = Σ_{t,u} ρ^|t-u| cos(2πk(t-u)/L), so only the share sees it.
TEST(WindowSymmetry, OfAStickyChainFollowsItsSpectrum) {
  constexpr int64_t kLength = 12;
  for (const double stickiness : {0.0, 0.7}) {
    double sum = 0;
    double squares = 0;
    for (int64_t k = 1; k < kLength; ++k) {
      double power = 0;
      for (int64_t d = 1 - kLength; d < kLength; ++d) {
        power += (kLength - std::abs(d)) * std::pow(stickiness, std::abs(d)) *
                 std::cos(2 * std::numbers::pi * k * d / kLength);
      }
      sum += power;
      squares += power * power;
    }
    const auto [whole, off_diagonal] = MeasureSymmetry(Chain(20000, kLength, 5, stickiness), 5);
    for (const Symmetry& measured : {whole, off_diagonal}) {
      EXPECT_NEAR(measured.share, sum * sum / squares / (kLength - 1), 0.01);
      EXPECT_NEAR(measured.cosine, 1, 0.01);
    }
  }
}

TEST(WindowSymmetry, MatchesTheFourierTransformWrittenOut) {
  constexpr int kLength = 5;
  Windows windows = Chain(30, kLength, 4, 0);
  for (std::vector<int32_t>& window : windows) window[2] = (window[1] + 1) % 3;
  const auto entry = [&](int k, int a, int b) {
    std::complex<double> sum;
    for (const std::vector<int32_t>& window : windows) {
      std::array<std::complex<double>, 4> x{};
      for (int t = 0; t < kLength; ++t)
        x[window[t]] += std::polar(1.0, -2 * std::numbers::pi * k * t / kLength);
      sum += x[a] * std::conj(x[b]);
    }
    return sum;
  };
  const auto product = [&](int k, int j) {
    double sum = 0;
    for (int i = 0; i < 9; ++i) {
      if (i / 3 != i % 3)
        sum += (entry(k, i / 3, i % 3) * std::conj(entry(j, i / 3, i % 3))).real();
    }
    return sum;
  };
  double cosine = 0;
  for (int k = 1; k < kLength; ++k) {
    for (int j = 1; j < k; ++j)
      cosine += product(k, j) / std::sqrt(product(k, k) * product(j, j)) / 6;
  }
  Windows twice = windows;
  twice.insert(twice.end(), windows.begin(), windows.end());
  EXPECT_LT(cosine, 0.9);
  EXPECT_NEAR(MeasureSymmetry(twice, 3).off_diagonal.cosine, cosine, 1e-9);
}

}  // namespace
}  // namespace ablate
