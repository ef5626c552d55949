// Steps in PyTorch against steps in our engine.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "harness/check/sample.h"
#include "harness/training/optimizer.h"
#include "harness/variant/variants.h"
#include "tests/harness/torch/support.h"

namespace ablate {
namespace {

constexpr int64_t kSteps = 50;
constexpr TaskShape kTask = {.vocabulary = 40, .max_length = 24};

// Rows of unequal lengths, in which each token mostly follows from the last.
Batch ChainBatch(int64_t step, int64_t rows) {
  Random random = Random(7).Fork(step);
  Batch batch = {.input = {.length = kTask.max_length}};
  for (int64_t row = 0; row < rows; ++row) {
    batch.input.lengths.push_back(static_cast<int32_t>(kTask.max_length - random.Below(8)));
    auto token = static_cast<int32_t>(random.Below(kTask.vocabulary));
    for (int64_t t = 0; t < kTask.max_length; ++t) {
      batch.input.tokens.push_back(token);
      token = static_cast<int32_t>((7 * token + 1 + random.Below(3)) % kTask.vocabulary);
      batch.targets.push_back(t < batch.input.lengths.back() ? token : kUnscored);
    }
  }
  return batch;
}

struct Learning {
  Learning(std::string_view variant, std::string_view sizes, std::string_view training,
           int64_t processes)
      : config(
            ResolveRowConfig(variant, absl::StrCat("{width: 32, ", sizes, "}"),
                             absl::StrCat("{steps: 50, ",
                                          absl::StrContains(training, "batch") ? "" : "batch: 9, ",
                                          training, "}"))
                .value()),
        model(Model::Build(config.model, kTask).value()) {
    model->Initialize(Random(1));
    if (processes == 0) {
      backend = EngineBackend(*model, config.training, Random(2), 1);
    } else {
      const TorchBackend::Setup setup = {
          .choice = {.device = processes == 1 ? TestDevice() : "cpu", .processes = processes}};
      backend =
          std::make_unique<TorchBackend>(SharedHost(), setup, *model, config.training, Random(2));
    }
  }

  std::vector<double> Losses(int64_t begin = 0, int64_t end = kSteps) const {
    std::vector<double> losses;
    for (int64_t step = begin; step < end; ++step) {
      backend->StartStep(step, ChainBatch(step, config.training.batch));
      losses.push_back(backend->FinishStep());
    }
    EXPECT_EQ(backend->status(), absl::OkStatus());
    return losses;
  }

  RowConfig config;
  std::unique_ptr<Model> model;
  std::unique_ptr<Backend> backend;
};

constexpr int64_t kOurs = 0;

template <typename T>
double LargestDifference(const std::vector<T>& a, const std::vector<T>& b) {
  double largest = a.size() == b.size() ? 0 : INFINITY;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i)
    largest = std::max<double>(largest, std::isnan(a[i] - b[i]) ? INFINITY : std::abs(a[i] - b[i]));
  return largest;
}

void ExpectOurLosses(std::string_view variant, std::string_view sizes, std::string_view training) {
  const std::vector<double> ours = Learning(variant, sizes, training, kOurs).Losses();
  const double difference = LargestDifference(ours, Learning(variant, sizes, training, 1).Losses());
  std::cout << variant << " {" << sizes << "} {" << training << "}: from " << ours.front() << " to "
            << ours.back() << ", within " << difference << "\n";
  EXPECT_LT(ours.back(), ours.front() - 0.5) << "it must learn for the comparison to mean anything";
  EXPECT_LE(difference, 1e-3);
}

TEST(TorchTraining, EachOptimizerGivesOurLosses) {
  for (const OptimizerKind& kind : Registry<OptimizerKind>::All()) {
    ExpectOurLosses("llama", "layers: 2",
                    absl::StrCat("learning_rate: ", kind.name == "adafactor" ? 3e-2 : 3e-3,
                                 ", optimizer: ", kind.name));
  }
}

TEST(TorchTraining, SoDoTheirOptionsAndTheRulesOfSomeWeights) {
  ExpectOurLosses("gelu", "layers: 1, heads: 4, head_width: 32, ffn_width: 128",
                  "learning_rate: 3e-2, optimizer: adafactor");
  ExpectOurLosses("gelu", "layers: 2",
                  "optimizer: {kind: muon, scale: original, rate_factor: 3}, cautious_decay: true, "
                  "weight_decay: 1");
  ExpectOurLosses("llama", "parametrization: mup, base_width: 16, base_layers: 1",
                  "learning_rate: 1e-2, weight_decay: 1, schedule: wsd, clip: 0.1");
  ExpectOurLosses("llama", "parametrization: mup, base_width: 16",
                  "learning_rate: 1e-2, optimizer: muon, shards: 4, clip: 0");
  ExpectOurLosses("ngpt", "layers: 2", "learning_rate: 1e-2");
  ExpectOurLosses("llama+multi_token", "layers: 2", "learning_rate: 1e-2");
  // Where a load equals the mean, only a power of two keeps round-off from giving that a sign.
  ExpectOurLosses("swish", "feed_forward: {kind: shared_experts, bias_step: 0.01}", "batch: 8");
}

TEST(TorchTraining, GoesOnFromItsStateAsIfItHadNotStopped) {
  for (const OptimizerKind& kind : Registry<OptimizerKind>::All()) {
    const std::string training = absl::StrCat("optimizer: ", kind.name);
    const Learning first("llama", "layers: 1, dropout: 0.1", training, 1);
    first.Losses(0, 7);
    first.backend->Fetch(Backend::State::kWeightsAndOptimizer);
    const std::vector<double> unbroken = first.Losses(7, 13);

    const Learning second("llama", "layers: 1, dropout: 0.1", training, 1);
    std::ranges::copy(first.model->parameters().values(),
                      second.model->parameters().values().begin());
    std::ranges::copy(first.backend->optimizer_state(), second.backend->optimizer_state().begin());
    second.backend->Send(Backend::State::kWeightsAndOptimizer);
    EXPECT_LE(LargestDifference(second.Losses(7, 13), unbroken), TestDevice() == "cpu" ? 0 : 1e-4)
        << kind.name;
  }
}

void ExpectOurPredictions(int64_t processes) {
  const Learning ours("llama", "layers: 2", "learning_rate: 1e-2", kOurs);
  ours.Losses();
  const Learning theirs("llama", "layers: 2", "learning_rate: 1e-2", processes);
  std::ranges::copy(ours.model->parameters().values(), theirs.model->parameters().values().begin());
  theirs.backend->Send(Backend::State::kWeights);
  for (const int64_t rows : {1, 7}) {
    Batch batch = ChainBatch(99, rows);
    const Predictions wanted = ours.backend->Predict(batch);
    const Predictions found = theirs.backend->Predict(batch);
    EXPECT_LE(LargestDifference(found.losses, wanted.losses), 1e-4);
    EXPECT_EQ(found.choices, wanted.choices);
    EXPECT_EQ(theirs.backend->Generate(batch, 5, 3), ours.backend->Generate(batch, 5, 3));
  }
}

TEST(TorchTraining, PredictsAndGeneratesAsOursDoes) { ExpectOurPredictions(1); }

TEST(TorchTraining, Bf16StaysNear) {
  const std::vector<double> exact = Learning("llama", "layers: 2", "precision: fp32", 1).Losses();
  const double difference =
      LargestDifference(Learning("llama", "layers: 2", "precision: bf16", 1).Losses(), exact);
  EXPECT_GT(difference, 1e-5);
  EXPECT_LT(difference, 0.05);
}

// Autocast mixes types, which some of PyTorch's functions refuse.
TEST(TorchTraining, VariantsTakeStepsInBf16) {
  std::vector<NamedVariant> variants = BuiltInVariants().value();
  Random(3).Shuffle(variants);
  if (std::getenv("ABLATE_EVERY_VARIANT") == nullptr) variants.resize(12);
  for (const NamedVariant& variant : variants) {
    SCOPED_TRACE(variant.name);
    if (!Model::Build(ResolveVariant(variant.name, "{width: 32}").value(), kTask).ok()) continue;
    const double ours =
        Learning(variant.name, "dropout: 0", "precision: fp32", kOurs).Losses(0, 1)[0];
    const std::vector<double> losses =
        Learning(variant.name, "dropout: 0", "precision: bf16", 1).Losses(0, 2);
    EXPECT_NEAR(losses[0], ours, 0.03 * ours);
    EXPECT_TRUE(std::isfinite(losses[1]));
  }
}

TEST(TorchTraining, TwoProcessesGiveTheLossesOfOne) {
  const std::vector<std::pair<std::string, std::string>> cases = {{"llama", "dropout: 0.1"},
                                                                  {"switch+gelu", "layers: 2"}};
  std::vector<std::vector<double>> alone;
  alone.reserve(cases.size());
  for (const auto& [variant, sizes] : cases)
    alone.push_back(Learning(variant, sizes, "shards: 4", 1).Losses());
  for (size_t i = 0; i < cases.size(); ++i) {
    const double difference = LargestDifference(
        Learning(cases[i].first, cases[i].second, "shards: 4", 2).Losses(), alone[i]);
    std::cout << cases[i].first << ": within " << difference << "\n";
    EXPECT_LE(difference, 1e-5);
  }
  ExpectOurPredictions(2);
}

}  // namespace
}  // namespace ablate
