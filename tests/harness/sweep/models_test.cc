// Model files, exports, optimizers and the best step, as a user meets them.

#include <filesystem>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

using ModelsTest = ProgramTest;

constexpr const char* kTextTask = R"(
seeds: 1
training: {steps: 12, batch: 4, learning_rate: 3e-3}
tasks: [{kind: language_model, name: text, data: {path: text.txt}, length: 8, held_out_bytes: 256}]
)";

Json JsonIn(const std::string& path) { return Json::Parse(ReadFile(path).value()).value(); }

TEST_F(ModelsTest, IdsFollowAFilesMeaningAndTheFolderKeepsItsText) {
  Write("suite.yaml", absl::StrCat(kTextTask,
                                   "model: {from: theirs, layers: 1, width: 16, heads: 4}\n"
                                   "variants: [alibi]"));
  Write("theirs/config.json", R"({"model_type": "mistral", "sliding_window": null})");
  ASSERT_TRUE(Sweep().Is(0, "2 runs to train"));
  Write(
      "theirs/config.json",
      R"({"rope_theta": 1e4, "sliding_window": null, "use_cache": false, "model_type": "mistral"})");
  EXPECT_TRUE(Sweep().Is(0, "0 runs to train"));
  Write("theirs/config.json", R"({"model_type": "mistral", "sliding_window": 3})");
  EXPECT_TRUE(Sweep("--dry-run").Is(0, "2 runs to train"));

  std::filesystem::remove_all("theirs");
  EXPECT_TRUE(Sweep().Is(2, "there is no file"));
  EXPECT_TRUE(Ablate("confirm runs/suite --variants alibi --seeds 2").Is(0));
  EXPECT_TRUE(Ablate("export runs/suite --out model").Is(2, "alibi, vanilla with --variant"));
  EXPECT_TRUE(Ablate("export runs/suite --variant alibi --out model").Is(2, "position is alibi"));
  EXPECT_FALSE(std::filesystem::exists("model"));
  ASSERT_TRUE(Ablate("export runs/suite --variant vanilla --out model").Is(0, "MistralFor"));
  const Json config = JsonIn("model/config.json");
  EXPECT_EQ(config["num_key_value_heads"], 1);
  EXPECT_EQ(config["intermediate_size"], 56);

  Write("suite.yaml", absl::StrCat(kTextTask, "model: {from: model}"));
  EXPECT_TRUE(Sweep("--dry-run").Is(0, "0 runs to train"));
}

TEST_F(ModelsTest, AnExportReplacesOnlyAnEarlierExport) {
  WriteTinySuite("baseline: gpt2");
  ASSERT_TRUE(Sweep().Is(0));
  Write("theirs/config.json", "{}");
  EXPECT_TRUE(Ablate("export runs/suite --out theirs").Is(2, "not written by ablate"));
  EXPECT_EQ(ReadFile("theirs/config.json").value(), "{}");
  ASSERT_TRUE(Ablate("export runs/suite --out model").Is(0));
  const std::string first = ReadFile("model/model.safetensors").value();
  ASSERT_TRUE(Ablate("export runs/suite --seed 2 --out model").Is(0, "seed 2"));
  EXPECT_FALSE(ReadFile("model/model.safetensors").value() == first);
  EXPECT_TRUE(Ablate("export runs/suite --seed 3 --out model").Is(2, "no such run"));
}

TEST_F(ModelsTest, TheBestStepIsNeverChosenOnTestData) {
  Write("suite.yaml", R"(
training: {steps: 12, batch: 4, score_at: best, learning_rate: 3e-3}
tasks: [{kind: language_model, data: {path: text.txt}, length: 8, validation_share: 0}])");
  EXPECT_TRUE(Sweep().Is(2, "no validation loss by which to choose the best step"));
}

TEST_F(ModelsTest, AnOptimizersOwnWorkCountsAgainstABudget) {
  WriteTinySuite("budget: flops\nvariants: [muon, lion]");
  ASSERT_TRUE(Sweep().Is(0));
  auto cells = Cells();
  EXPECT_EQ(cells["text/lion"].steps, 12);
  EXPECT_LT(cells["text/muon"].steps, 12);
  // Five iterations on four matrices [16, 16] and two [16, 32].
  EXPECT_NEAR(cells["text/muon"].flops_per_step - cells["text/vanilla"].flops_per_step,
              5 * 2 * 16 * 16 * (4 * 48 + 2 * 80), 1e-3);
}

TEST_F(ModelsTest, ABetaIsLoweredForTheStepsThatAreRunUnlessItIsWritten) {
  Write("suite.yaml", R"(
seeds: 1
model: {layers: 1, width: 8, heads: 2}
training: {tokens_per_parameter: 8, steps: 100000, batch: 4, learning_rate: 3e-3}
variants: [lion, {name: written, extends: lion, training: {beta2: 0.99}}]
tasks: [{kind: language_model, name: text, data: {path: text.txt}, length: 8, tokenizer: bytes,
         held_out_bytes: 256}])");
  ASSERT_TRUE(Sweep().Is(0, "beta2 is lowered to"));
  auto cells = Cells();
  const RunRecord cut = Record(cells["text/lion"].runs.front());
  const RunRecord written = Record(cells["text/written"].runs.front());
  ASSERT_GT(cut.steps, 500);
  EXPECT_NEAR(*cut.configuration["training"]["beta2"].number(), 1 - 50.0 / cut.steps, 1e-12);
  EXPECT_EQ(written.configuration["training"]["beta2"], 0.99);
  EXPECT_NE(cut.curve.back().validation_loss, written.curve.back().validation_loss);

  // A run that is trained again for its weights must be the same run.
  const Outcome again = Ablate("export runs/suite --variant lion --format torch --out model");
  EXPECT_TRUE(again.Is(0, "again"));
  EXPECT_FALSE(absl::StrContains(again.output, "the stored run's")) << again.output;
}

TEST_F(ModelsTest, DeltaProductSolvesParity) {
  Write("suite.yaml", R"(
baseline: delta_product
seeds: 1
model: {architecture: decoder, layers: 2, width: 32, heads: 2, ffn_width: 64}
training: {steps: 1000, batch: 32, learning_rate: 1e-2, weight_decay: 0, shards: 1}
tasks: [{kind: parity, length: 15, test_length: 64}])");
  ASSERT_TRUE(Sweep("--no-check").Is(0));
  EXPECT_GT(Rows()["parity/delta_product"]["mean"].number().value_or(0), 0.9);
}

TEST_F(ModelsTest, AUsersOptimizerAndScheduleHaveOptionsAndSourceHashes) {
  WriteTinySuite("variants: [{name: mine, training: {optimizer: sgd, schedule: linear}}]");
  ASSERT_TRUE(Sweep().Is(0));
  const RunRecord record = Record(Cells()["text/mine"].runs.front());
  EXPECT_EQ(record.configuration["training"]["optimizer"]["momentum"], 0.9);
  EXPECT_TRUE(record.source_hashes.contains("optimizer/sgd"));
  EXPECT_TRUE(record.source_hashes.contains("schedule/linear"));
  EXPECT_LT(record.curve.back().validation_loss, record.curve.front().validation_loss);
  EXPECT_TRUE(Sweep("--set variants.mine.training.optimizer.momentum=0.5 --dry-run")
                  .Is(0, "2 runs to train, 2 stored"));
}

}  // namespace
}  // namespace ablate
