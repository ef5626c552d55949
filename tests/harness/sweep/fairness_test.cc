// Tuning, budgets, sizes, transfer and confirmation.

#include <algorithm>
#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

using FairnessTest = ProgramTest;

bool HasNote(const PlanRow& cell, std::string_view part) {
  return std::ranges::any_of(cell.notes,
                             [&](const Note& note) { return absl::StrContains(note.text, part); });
}

TEST_F(FairnessTest, TunesOnValidationWithItsOwnSeedAndExtendsTheGrid) {
  WriteTinySuite("");
  ASSERT_TRUE(Sweep("--set training.learning_rate=[1e-5,1e-4]").Is(0));
  const PlanRow cell = Cells()["text/vanilla"];
  ASSERT_EQ(cell.tuning.size(), 5);
  EXPECT_EQ(cell.tuning.back().learning_rate, 0.1);
  const PlanRun best = std::ranges::min(cell.tuning, {}, [](const PlanRun& run) {
    return Record(run).validation.metrics.at("loss");
  });
  EXPECT_EQ(cell.learning_rate, best.learning_rate);
  EXPECT_TRUE(Record(best).test.metrics.empty());
  ASSERT_EQ(cell.runs.size(), 2);
  for (const PlanRun& run : cell.runs) {
    EXPECT_NE(run.seed, best.seed);
    EXPECT_EQ(Record(run).learning_rate, best.learning_rate);
  }
  EXPECT_TRUE(Sweep(absl::StrCat("--set training.learning_rate=", best.learning_rate))
                  .Is(0, "0 runs to train"));
}

TEST_F(FairnessTest, ARowThatDivergesAtEveryRateSaysSo) {
  WriteTinySuite("variants: [{name: bad, model: {feed_forward: {kind: faulty, fault: nan}}}]");
  ASSERT_TRUE(Sweep("--set training.learning_rate=[1e-3,1e-2]").Is(0));
  EXPECT_TRUE(Rows()["text/bad"]["status"] == "diverged");
  EXPECT_EQ(Cells()["text/bad"].tuning.front().learning_rate, 1e-6);
}

TEST_F(FairnessTest, AVariantThatChangesNothingOnATaskIsNotApplicable) {
  WriteTinySuite(R"(variants:
  - {name: idle, model: {cross_attention: {bias: true}}}
  - {name: other_side, model: {by_layer: [{layers: all, side: encoder, activation: gelu}]}}
  - product_key_memory  # in the last layer but one)");
  ASSERT_TRUE(Sweep().Is(0, "2 runs to train"));
  for (const char* row : {"text/idle", "text/other_side", "text/product_key_memory"}) {
    EXPECT_TRUE(Rows()[row]["status"] == "n/a") << row;
  }
}

TEST_F(FairnessTest, ATableHasOnePrecision) {
  WriteTinySuite("variants: [{name: half, training: {precision: bf16}}]");
  EXPECT_TRUE(Sweep().Is(2, "a table has one precision"));
  WriteTinySuite("variants: [gelu]\ntune: {training.precision: [fp32, bf16]}");
  EXPECT_TRUE(Sweep().Is(2, "the precision cannot be tuned"));
}

TEST_F(FairnessTest, TokensPerParameterSetTheStepsOfEachSizeFromTheBaseline) {
  Write("suite.yaml", R"(
seeds: 1
variants: [{name: wide, model: {ffn_width: x4}}, {name: halves, training: {batch: 2}}]
model: {layers: 1, heads: 2}
training: {tokens_per_parameter: 0.1, batch: 4}
sizes: {small: {width: 8}, large: {width: 16}}
tasks: [{kind: language_model, name: text, data: text.txt, length: 8, held_out_bytes: 256}])");
  ASSERT_TRUE(Sweep().Is(0, "tokens a parameter is far short"));
  auto cells = Cells();
  for (const std::string size : {"text/small/", "text/large/"}) {
    const double tokens = 0.1 * static_cast<double>(cells[size + "vanilla"].parameters);
    EXPECT_NEAR(Record(cells[size + "vanilla"].runs[0]).steps, tokens / (4 * 8), 0.5);
    EXPECT_EQ(cells[size + "wide"].steps, cells[size + "vanilla"].steps);
    EXPECT_NEAR(cells[size + "halves"].steps, tokens / (2 * 8), 0.5);
  }
  EXPECT_TRUE(Sweep("--set training.steps=1000").Is(0, "0 runs to train"));
  ASSERT_TRUE(Sweep("--set training.steps=3").Is(0, "short of its tokens_per_parameter"));
  EXPECT_EQ(Cells()["text/large/vanilla"].steps, 3);
}

TEST_F(FairnessTest, BudgetsSetEachVariantsSteps) {
  WriteTinySuite(
      "variants: [{name: wide, model: {ffn_width: x8}}, {name: slow, model: {feed_forward: {kind: "
      "faulty, fault: slow}}}]");
  ASSERT_TRUE(Sweep("--variants wide --set budget=flops --set training.steps=40").Is(0));
  auto cells = Cells();
  const double budget = 40 * cells["text/vanilla"].flops_per_step;
  EXPECT_LT(cells["text/wide"].steps, 30);
  const RunRecord wide = Record(cells["text/wide"].runs[0]);
  EXPECT_NEAR(wide.curve.back().flops, budget, wide.flops_per_step / 2);

  // A time budget is measured once, whatever the threads, and then repeats.
  const std::string by_time = "--variants slow --set budget=time --set training.steps=40";
  ASSERT_TRUE(Sweep(by_time).Is(0, "time budget"));
  EXPECT_LT(Cells()["text/slow"].steps, 40);
  EXPECT_TRUE(Sweep(by_time + " --threads 2 --dry-run").Is(0, "0 runs to train, 4 stored"));
}

TEST_F(FairnessTest, MatchesParametersAtEachSizeOrSaysThatItCannot) {
  WriteTinySuite(R"(
match: parameters
sizes: {small: {ffn_width: 128}, large: {width: 32, ffn_width: 256}}
variants: [{name: deep, model: {layers: 2}}, {name: fixed, model: {feed_forward: faulty}}]
)");
  ASSERT_TRUE(Sweep("--seeds 1").Is(0));
  auto cells = Cells();
  for (const std::string size : {"text/small/", "text/large/"}) {
    const auto target = static_cast<double>(cells[size + "vanilla"].parameters);
    EXPECT_NEAR(Record(cells[size + "deep"].runs[0]).parameters, target, 0.01 * target);
    EXPECT_TRUE(HasNote(cells[size + "deep"], "to match the baseline"));
    EXPECT_TRUE(HasNote(cells[size + "fixed"], "cannot match"));
    EXPECT_EQ(cells[size + "fixed"].notes.back().severity, Severity::kWithhold);
  }
  EXPECT_GT(cells["text/large/vanilla"].parameters, 2 * cells["text/small/vanilla"].parameters);
}

TEST_F(FairnessTest, FineTuningStartsFromItsOwnPretraining) {
  Write("suite.yaml", R"(
seeds: 2
model: {layers: 1, width: 16, heads: 2, ffn_width: 32, position: learned}
training: {steps: 30, batch: 4, learning_rate: 1e-2}
tasks:
  - {kind: language_model, name: first, data: {path: text.txt}, length: 8, held_out_bytes: 256}
  - {kind: language_model, name: second, data: {path: text.txt}, length: 8, held_out_bytes: 256,
     init_from: first, training: {steps: 10}}
  - {kind: classification, name: labels, data: {path: labels.csv}, length: 16, init_from: first}
)");
  ASSERT_TRUE(Sweep().Is(0, "6 runs to train"));
  auto cells = Cells();
  for (const int seed : {0, 1}) {
    EXPECT_EQ(Record(cells["second/vanilla"].runs[seed]).curve.front().validation_loss,
              Record(cells["first/vanilla"].runs[seed]).curve.back().validation_loss);
  }
  EXPECT_TRUE(cells["second/vanilla"].notes.empty());
  EXPECT_TRUE(HasNote(cells["labels/vanilla"], "not loaded from first"));
  EXPECT_FALSE(HasNote(cells["labels/vanilla"], "position"));
  const std::vector<std::string> weights = FilesIn("runs/suite/weights");
  ASSERT_EQ(weights.size(), 2);

  // Weights that are lost or damaged are trained again, but only once they are needed.
  std::filesystem::remove(weights[0]);
  Write(weights[1], "damaged");
  EXPECT_TRUE(Sweep().Is(0, "0 runs to train"));
  const std::string shorter = "--set tasks.second.training.steps=5";
  EXPECT_TRUE(Sweep(shorter).Is(1, "is damaged"));
  EXPECT_TRUE(Sweep(shorter).Is(0));
  EXPECT_EQ(FilesIn("runs/suite/weights").size(), 2);
  EXPECT_TRUE(Sweep("--dry-run --set tasks.first.training.clip=2").Is(0, "6 runs to train"));
}

TEST_F(FairnessTest, ShardsKeepTuningAndPretrainingTogether) {
  Write("suite.yaml", kTransferSuite);
  ASSERT_TRUE(Sweep().Is(0));
  ASSERT_TRUE(Sweep("--shard 1/2 --out one").Is(0));
  ASSERT_TRUE(Sweep("--shard 2/2 --out two").Is(0));
  // Each trains the baseline, and one of them the variant.
  EXPECT_EQ(FilesIn("one/records").size() + FilesIn("two/records").size(),
            FilesIn("runs/suite/records").size() * 3 / 2);
  const Outcome merged = Ablate("report one two --format json");
  ASSERT_TRUE(merged.Is(0));
  Write("merged/report.json", merged.output);
  for (const auto& [name, row] : Rows())
    EXPECT_TRUE(Rows("merged")[name]["values"] == row["values"]) << name;
}

TEST_F(FairnessTest, ConfirmsWhatWasScreenedOnFreshSeeds) {
  WriteTinySuite("variants: [rope, gelu]");
  ASSERT_TRUE(Sweep().Is(0));
  const std::string screen = AllBits();
  std::filesystem::rename("suite.yaml", "away.yaml");
  EXPECT_TRUE(Ablate("confirm runs/suite --variants rop").Is(2, "did you mean 'rope'"));
  ASSERT_TRUE(Ablate("confirm runs/suite --variants rope --seeds 5").Is(0, "10 runs to train"));
  EXPECT_EQ(AllBits(), screen);

  std::filesystem::rename("away.yaml", "suite.yaml");
  ASSERT_TRUE(Sweep().Is(0, "0 runs to train"));
  auto cells = Cells();
  EXPECT_TRUE(cells["text/gelu"].confirmation.empty());
  EXPECT_EQ(cells["text/vanilla"].confirmation.size(), 5);
  std::set<double> losses;
  for (const auto& runs : {cells["text/rope"].runs, cells["text/rope"].confirmation}) {
    for (const PlanRun& run : runs) losses.insert(Record(run).test.metrics.at("loss"));
  }
  EXPECT_EQ(losses.size(), 7);

  ASSERT_TRUE(Shell("rev text.txt >reversed && mv reversed text.txt").Is(0));
  EXPECT_TRUE(
      Ablate("confirm runs/suite --variants gelu").Is(2, "has changed since it was screened"));
}

}  // namespace
}  // namespace ablate
