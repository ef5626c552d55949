// Attacks and the fit of random signs, against their closed forms for a linear model.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "harness/probe/kinds/sign_fit.h"
#include "tests/harness/probe/bench.h"

namespace ablate {
namespace {

using Vector = std::vector<double>;

// How far a change of size 1 in the ball can move w·x.
double DualNorm(const Vector& w, Ball ball) {
  double sum = 0;
  for (const double weight : w) sum += ball == Ball::kL2 ? weight * weight : std::abs(weight);
  return ball == Ball::kL2 ? std::sqrt(sum) : sum;
}

TEST(Attack, RaisesALinearModelsErrorByTheRadiusTimesTheDualNorm) {
  Bench bench(MakeGaussianTask(3, 4), "sinusoidal_multiplied", kAffine);
  const Batch batch = bench.task->TrainingBatch(Random(0), 0, 7);
  const std::vector<float> clean = bench.inference.Predict(batch).losses;
  for (const int64_t channels : {4, 3}) {
    Vector w = SlopesOf(bench.inference, 3);
    for (int64_t i = 0; i < std::ssize(w); ++i) w[i] *= i % 4 < channels;
    for (const Ball ball : {Ball::kL2, Ball::kLinf}) {
      for (const auto& [steps, stride] : {std::pair(1, 1.0), {12, 0.25}, {2, 0.25}}) {
        const Attack attack = {ball, 0.3, steps, stride, channels};
        const Predictions attacked =
            bench.inference.Predict(Attacked(bench.inference, batch, attack));
        const double reach = 0.3 * std::min(1.0, steps * stride) * DualNorm(w, ball);
        for (size_t row = 0; row < clean.size(); ++row) {
          EXPECT_NEAR(std::sqrt(attacked.losses[row]), std::sqrt(clean[row]) + reach, 1e-5);
        }
      }
    }
  }
}

TEST(Attack, ItsCurvesAreTheMeansOfThatClosedForm) {
  Bench bench(MakeGaussianTask(2, 3), "no_position", kAffine);
  const Metrics metrics = bench.Measure("attack", "{l2: [0.5], linf: [0.1], examples: 2048}");
  for (const auto& [ball, radius] : {std::pair(Ball::kL2, 0.5), {Ball::kLinf, 0.1}}) {
    const double reach = radius * DualNorm(SlopesOf(bench.inference, 2), ball);
    double clean = 0;
    double attacked = 0;
    for (const Batch& batch : TestBatches(*bench.task)) {
      for (const float loss : bench.inference.Predict(batch).losses) {
        clean += loss / 2048.0;
        attacked += std::pow(std::sqrt(loss) + reach, 2) / 2048;
      }
    }
    for (const char* method : {"fgsm_", "pgd_"}) {
      const std::string name = absl::StrCat(method, BallName(ball));
      EXPECT_NEAR(metrics.at(name + "_loss@radius=0"), clean, 1e-6);
      EXPECT_NEAR(metrics.at(absl::StrCat(name, "_loss@radius=", radius)), attacked, 1e-5);
      EXPECT_NEAR(metrics.at(absl::StrCat(name, "_rise@radius=", radius)), attacked - clean, 1e-5);
    }
  }
}

TEST(Attack, MovesBothStacksEmbeddingsInOneBallAndLeavesPaddingAlone) {
  Bench bench(LoadTask("copy", "{held_out: 16}", Architecture::kEncoderDecoder), "vanilla",
              "{architecture: encoder_decoder, layers: 1, width: 16}");
  for (float& value : bench.model->parameters().values(bench.model->parameters().entries()[0])) {
    value = value > 0 ? 0.75 : -0.75;  // so that scaled embeddings have a root mean square of 3
  }
  const Batch batch = bench.task->TrainingBatch(Random(0), 0, 12);
  const Batch fgsm = Attacked(bench.inference, batch, {Ball::kL2, 2});
  for (int64_t row = 0; row < batch.rows(); ++row) {
    double squares = 0;
    for (const Sequences* side : {&fgsm.source, &fgsm.input}) {
      const auto shifts =
          std::span(side->shifts).subspan(row * side->length * 16, side->length * 16);
      const int64_t padding = (side->length - side->lengths[row]) * 16;
      EXPECT_EQ(std::ranges::count(shifts, 0.0F), padding);
      squares += std::inner_product(shifts.begin(), shifts.end(), shifts.begin(), 0.0);
    }
    EXPECT_NEAR(std::sqrt(squares), 2 * 3, 1e-4);
  }
  const auto loss = [&](const Batch& given) {
    return ScoreBatches({&given, 1}, bench.inference).loss;
  };
  EXPECT_GT(loss(fgsm), loss(batch));
  EXPECT_GT(loss(Attacked(bench.inference, batch, {Ball::kL2, 2, 20, 0.25})), loss(fgsm));
}

// The projection of y on the span of the columns, by Gram and Schmidt.
Vector Projection(std::vector<Vector> columns, const Vector& y) {
  const auto dot = [](const Vector& a, const Vector& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  Vector fit(y.size());
  for (size_t j = 0; j < columns.size(); ++j) {
    const Vector& u = columns[j];
    const double along = dot(u, y) / dot(u, u);
    for (size_t i = 0; i < y.size(); ++i) fit[i] += along * u[i];
    for (Vector& later : std::span(columns).subspan(j + 1)) {
      const double share = dot(u, later) / dot(u, u);
      for (size_t i = 0; i < y.size(); ++i) later[i] -= share * u[i];
    }
  }
  return fit;
}

const TrainingConfig kToConvergence = {
    .batch = 64, .shards = 1, .learning_rate = 0.02, .final_rate = 0, .weight_decay = 0};

// An attack lowers a linear model's output by a constant, which its bias takes up. So the fit is
// that of least squares, with or without one.
TEST(SignFit, OfALinearModelIsLeastSquares) {
  constexpr int64_t kWidth = 5;
  Bench bench(MakeGaussianTask(1, kWidth), "no_position", kAffine, kToConvergence);
  for (const Attack attack : {Attack{}, {Ball::kL2, 0.2}, {Ball::kLinf, 0.1}}) {
    const SignFit fit = FitSigns(bench.run, 64, 600, attack).value();
    std::vector<Vector> columns(kWidth + 1, Vector(64, 1));
    for (int64_t i = 0; i < 64 * kWidth; ++i)
      columns[i % kWidth][i / kWidth] = fit.examples.input.vectors[i];
    const Vector signs(fit.examples.target_values.begin(), fit.examples.target_values.end());
    const Vector best = Projection(columns, signs);

    Inference trained(*fit.model, 1);
    const double lowering = attack.radius * DualNorm(SlopesOf(trained, 1), attack.ball);
    const std::vector<float> unattacked = trained.Predict(fit.examples).values;
    double correlation = 0;
    for (size_t i = 0; i < best.size(); ++i) {
      EXPECT_NEAR(fit.outputs[i], best[i], 2e-3);
      EXPECT_NEAR(unattacked[i], best[i] + lowering, 2e-3);
      correlation += signs[i] * std::clamp(best[i], -1.0, 1.0) / 64;
    }
    EXPECT_NEAR(fit.Correlation(), correlation, 1e-3);
  }
}

// E[σᵀ H σ] / n is the rank of the projection H over n.
TEST(SignFit, OfALinearModelAveragesItsParametersOverItsExamples) {
  constexpr int kSeeds = 40;
  double mean = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const Bench bench(MakeGaussianTask(1, 5), "no_position", kAffine, kToConvergence, seed);
    mean += bench.Measure("rademacher", "{examples: 64, steps: 200}").at("rademacher") / kSeeds;
  }
  EXPECT_NEAR(mean, 6.0 / 64, 3 * std::sqrt(2 * 6.0 / kSeeds) / 64);
}

}  // namespace
}  // namespace ablate
