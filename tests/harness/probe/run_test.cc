// Fixed training sets and probes within a run, and the pictures of a model.

#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>

#include "gtest/gtest.h"
#include "harness/probe/heatmaps.h"
#include "harness/training/learner.h"
#include "harness/training/training_set.h"
#include "tests/harness/probe/bench.h"

namespace ablate {
namespace {

TEST(TrainingSet, VisitsEachOfItsExamplesOnceAnEpoch) {
  const auto task = MakeGaussianTask(1, 1);
  const TrainingSet set(*task, 6, Random(1));
  std::map<float, int> visits;
  for (int step = 0; step < 9; ++step) {
    for (const float value : set.BatchOf(step, 4).target_values) ++visits[value];
  }
  EXPECT_EQ(visits.size(), 6);
  for (const float value : set.all().target_values) EXPECT_EQ(visits[value], 6);
  EXPECT_EQ(TrainingSet(*task, 9, Random(1)).all().Rows(0, 6).input.vectors,
            set.all().input.vectors);
}

TEST(Gap, IsLargeWhereAModelCanOnlyMemorizeAndGoesWithMoreExamples) {
  const auto metrics = [](int64_t examples) {
    const Bench bench(MakeGaussianTask(1, 16), "no_position", kAffine,
                      {.steps = 300,
                       .batch = 64,
                       .examples = examples,
                       .learning_rate = 0.02,
                       .weight_decay = 0});
    return ExecuteRun(bench.spec, {}).value().test.metrics;
  };
  const Metrics few = metrics(4);
  EXPECT_LT(few.at("training_loss"), 1e-3);
  EXPECT_EQ(few.at("held_out_loss"), few.at("loss"));
  EXPECT_EQ(few.at("gap"), few.at("loss") - few.at("training_loss"));
  EXPECT_GT(few.at("gap"), 0.5);
  EXPECT_LT(metrics(256).at("gap"), 1e-3);
  EXPECT_FALSE(metrics(0).contains("gap"));
}

TEST(Probes, GiveTheSameBitsAtAnyThreadsAndAfterAnyStopAndLeaveTheScoreAlone) {
  Bench bench(LoadTask("polynomial", "{length: 8, held_out: 40}", Architecture::kEncoder),
              "learned_position", "{architecture: encoder, layers: 1, width: 16, dropout: 0.1}",
              {.steps = 5, .batch = 8, .examples = 20});
  RunSpec& spec = bench.spec;
  const Metrics plain = ExecuteRun(spec, {}).value().test.metrics;
  spec.probes = {MakeProbe("attack", "{l2: 1, steps: 2}"),
                 MakeProbe("corpus_symmetry", "{length: 8, windows: 256}"),
                 MakeProbe("kernel", "{examples: [4, 16], initializations: 2}"),
                 MakeProbe("learning_curve", "{examples: [4, 16]}"),
                 MakeProbe("rademacher", "{examples: 16, steps: 3, linf: 0.1}"),
                 MakeProbe("shuffle", "{}")};
  ASSERT_EQ(spec.probes.size(), Registry<ProbeKind>::All().size());
  int calls = 0;
  const Metrics probed = ExecuteRun(spec, {}, {.keep_going = [&](double) { return ++calls > 0; }})
                             .value()
                             .test.metrics;
  for (const auto& [name, score] : plain) EXPECT_EQ(probed.at(name), score);
  EXPECT_EQ(probed.at("pgd_l2_gap@radius=1"), probed.at("gap") + probed.at("pgd_l2_rise@radius=1"));

  spec.threads = 2;
  spec.checkpoint = testing::TempDir() + "/probed.safetensors";
  for (const int moment : {calls - 1, calls - 12, calls - 20}) {
    std::filesystem::remove(spec.checkpoint);
    int left = moment;
    ASSERT_TRUE(absl::IsCancelled(
        ExecuteRun(spec, {.id = "a"}, {.keep_going = [&](double) { return --left > 0; }})
            .status()));
    EXPECT_EQ(ExecuteRun(spec, {.id = "a"}).value().test.metrics, probed);
  }
}

std::vector<double> ValuesOf(const Chart& chart) {
  const std::vector<float>& values = std::get<chart::Heatmap>(chart.content).values;
  return {values.begin(), values.end()};
}

std::unique_ptr<Task> Recall() {
  return LoadTask("recall", "{held_out: 8}", Architecture::kDecoder);
}

TEST(Heatmaps, ShowsTheSinusoidsAndASimilarityThatDependsOnDistanceAlone) {
  for (const char* variant : {"sinusoidal", "sinusoidal_multiplied"}) {
    const std::vector<Chart> charts =
        PositionCharts(*Bench(Recall(), variant, "{width: 4}").model, 10);
    ASSERT_EQ(charts.size(), 2);
    EXPECT_NEAR(ValuesOf(charts[0]).at(7 * 4 + 2), std::sin(7 / 100.0), 1e-6);
    EXPECT_NEAR(ValuesOf(charts[1]).at(2 * 10 + 5), (std::cos(3) + std::cos(3 / 100.0)) / 2, 1e-6);
  }
  EXPECT_TRUE(PositionCharts(*Bench(Recall(), "rope", "{}").model, 10).empty());
}

TEST(Heatmaps, AttentionWithNoScoresIsUniformOverThePast) {
  const Bench bench(Recall(), "no_position", "{layers: 2, width: 8, heads: 2}");
  for (const auto& entry : bench.model->parameters().entries()) {
    if (entry.name.starts_with("decoder.1.mixer.query"))
      std::ranges::fill(bench.model->parameters().values(entry), 0);
  }
  const std::vector<Chart> charts =
      AttentionCharts(*bench.model, bench.task->TrainingBatch(Random(0), 0, 3), 6);
  ASSERT_EQ(charts.size(), 4);
  EXPECT_EQ(charts[3].title, "decoder.1, head 1");
  for (int i = 0; i < 36; ++i) {
    const int query = i / 6;
    EXPECT_NEAR(ValuesOf(charts[3]).at(i), i % 6 <= query ? 1.0 / (query + 1) : 0, 1e-6);
  }
  EXPECT_GT(std::abs(ValuesOf(charts[0]).at(6) - 0.5), 1e-3);
}

TEST(FrozenTable, StartsAsTheLearnedOneAndNeverMoves) {
  const auto trained_table = [](std::string_view keys, int steps) {
    const Bench bench(Recall(), "vanilla", keys);
    Learner learner(*bench.model, {.steps = 3}, Random(0), 1);
    for (int step = 0; step < steps; ++step)
      learner.Step(step, bench.task->TrainingBatch(Random(0), step, 4));
    return ValuesOf(PositionCharts(*bench.model, 16).at(0));
  };
  constexpr std::string_view kLearned = "{position: {kind: learned, deviation: 0.5}}";
  const std::vector<double> first = trained_table(kLearned, 0);
  EXPECT_NEAR(std::inner_product(first.begin(), first.end(), first.begin(), 0.0) / first.size(),
              0.25, 0.03);
  EXPECT_NE(trained_table(kLearned, 3), first);
  EXPECT_EQ(trained_table("{position: {kind: learned, deviation: 0.5, frozen: true}}", 3), first);
}

}  // namespace
}  // namespace ablate
