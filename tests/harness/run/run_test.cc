#include "harness/run/run.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "base/files.h"
#include "gtest/gtest.h"
#include "harness/config/yaml.h"
#include "harness/model/model.h"
#include "harness/run/layer_statistics.h"
#include "harness/run/safetensors.h"
#include "harness/run/weights.h"
#include "harness/task/held_out.h"
#include "harness/task/registry.h"
#include "harness/training/inference.h"
#include "harness/variant/variants.h"

namespace ablate {
namespace {

// Its rate rises until the model is the worse for it.
constexpr const char* kWorsening = "score_at: best, learning_rate: 1, warmup: 1, clip: 0";

class RunTest : public testing::Test {
 protected:
  RunTest() {
    std::filesystem::remove_all(folder_);
    const TaskKind& kind = *Registry<TaskKind>::Find("recall");
    const Node given = ParseYaml("{held_out: 64}", "test").value();
    task_ = kind.load(Options::Parse(given, kind.options, "recall").value(), {}).value();
    spec_ = {.task = task_.get(),
             .model = Variant("vanilla"),
             .shape = task_->info().shape,
             .training = {.steps = 25, .batch = 4},
             .seed = 1};
  }

  static ModelConfig Variant(std::string_view name) {
    return ResolveVariant(name, "{layers: 1, width: 16, heads: 2, ffn_width: 32, dropout: 0.1}")
        .value();
  }

  static TrainingConfig Training(const std::string& keys) {
    return ResolveRowConfig("vanilla", "", "{steps: 25, batch: 4, " + keys + "}").value().training;
  }

  // The record without its times, and the trained weights.
  std::string Bits(RunSpec spec, const RunHooks& hooks = {}) const {
    spec.final_weights = weights_;
    RunRecord record = ExecuteRun(spec, {.id = "a"}, hooks).value();
    record.training_seconds = record.evaluation_seconds = 0;
    for (CurvePoint& point : record.curve) point.seconds = 0;
    return SerializeRecord(record) + ReadFile(weights_).value();
  }

  // Stops at sign of life number `calls`. False if the run ended before it.
  bool StopAt(int calls, const RunRecord& record = {.id = "a"}) const {
    const RunHooks hooks = {.keep_going = [&](double) { return --calls > 0; }};
    return absl::IsCancelled(ExecuteRun(spec_, record, hooks).status());
  }

  const std::string folder_ = testing::TempDir() + "/run";
  const std::string weights_ = folder_ + "/weights.safetensors";
  const std::string checkpoint_ = folder_ + "/checkpoint.safetensors";
  std::unique_ptr<Task> task_;
  RunSpec spec_;
};

TEST_F(RunTest, ResumesFromAnyMomentToTheSameBits) {
  for (const std::string keys :
       {"optimizer: adamw", "optimizer: adafactor", "optimizer: muon, cautious_decay: true",
        "optimizer: soap", "optimizer: lion, schedule: wsd", "optimizer: schedule_free",
        kWorsening}) {
    SCOPED_TRACE(keys);
    spec_.training = Training(keys);
    spec_.threads = 1;
    spec_.checkpoint = checkpoint_;
    int unbroken_calls = 0;
    const std::string unbroken =
        Bits(spec_, {.keep_going = [&](double) { return ++unbroken_calls > 0; }});
    for (const int moment : {1, 7, unbroken_calls / 2, unbroken_calls}) {
      ASSERT_TRUE(StopAt(moment));
      spec_.threads = spec_.threads % 3 + 1;
      int calls = 0;
      EXPECT_TRUE(Bits(spec_, {.keep_going = [&](double) { return ++calls > 0; }}) == unbroken)
          << moment;
      EXPECT_LT(calls, unbroken_calls);  // so it did not simply start again
      std::filesystem::remove(checkpoint_);
    }
  }
}

// Our engine, as one whose layers cannot be watched.
class Unwatched final : public Backend {
 public:
  explicit Unwatched(std::unique_ptr<Backend> engine) : engine_(std::move(engine)) {}

  void StartStep(int64_t step, const Batch& batch) override { engine_->StartStep(step, batch); }
  double FinishStep() override { return engine_->FinishStep(); }
  double gradient_norm() const override { return engine_->gradient_norm(); }
  std::span<float> optimizer_state() override { return engine_->optimizer_state(); }
  Predictions Predict(const Batch& batch) override { return engine_->Predict(batch); }
  std::vector<std::vector<int32_t>> Generate(const Batch& prompts, int64_t most,
                                             int32_t end) override {
    return engine_->Generate(prompts, most, end);
  }

 private:
  std::unique_ptr<Backend> engine_;
};

TEST_F(RunTest, WatchingTheLayersChangesNoBit) {
  for (const char* variant : {"vanilla", "switch", "deepseek_moe", "talking_heads"}) {
    spec_.model = ResolveVariant(variant, "{layers: 2, width: 16, heads: 2, dropout: 0.1}").value();
    spec_.training = Training("optimizer: schedule_free");
    spec_.final_weights = weights_;
    const auto outcome = [&](const BackendMaker& backend, bool by_layer) {
      spec_.backend = backend;
      const RunRecord record = ExecuteRun(spec_, {.id = "a"}).value();
      EXPECT_EQ(record.traces.contains("attention_entropy/decoder.1"), by_layer);
      return std::tuple(record.test.metrics, record.curve.back().validation_loss,
                        ReadFile(weights_).value());
    };
    EXPECT_TRUE(outcome(EngineBackend, true) ==
                outcome(
                    [](Model& model, const auto&... rest) {
                      return std::make_unique<Unwatched>(EngineBackend(model, rest...));
                    },
                    false))
        << variant;
  }
}

TEST_F(RunTest, TracesHaveTheirClosedForms) {
  spec_.model =
      ResolveVariant(
          "no_position",
          "{layers: 1, width: 16, heads: 2, mixer: {kind: attention, scale: 0, window: 5}}")
          .value();
  spec_.training = Training("learning_rate: 0.02, warmup: 0, weight_decay: 0, schedule: constant");
  const RunRecord record = ExecuteRun(spec_, {.id = "a"}).value();
  ASSERT_EQ(record.traces.at("attention_entropy/decoder.0").points.size(), record.curve.size());
  for (const auto& [step, value] : record.traces.at("attention_entropy/decoder.0").points)
    EXPECT_EQ(value, 1);
  for (const auto& [step, value] : record.traces.at("max_attention_score/decoder.0").points)
    EXPECT_EQ(value, 0);
  // Adam's first step moves each weight that has a gradient by the rate.
  EXPECT_NEAR(record.traces.at("update_rms/decoder").points[0].value, 0.02, 1e-4);
  const std::vector<Trace::Point>& losses = record.traces.at("training_loss").points;
  ASSERT_EQ(losses.size(), 25);
  EXPECT_NEAR((losses[23].value + losses[24].value) / 2, record.curve.back().training_loss, 1e-3);
}

TEST_F(RunTest, LayerStatisticsLeaveOutPadding) {
  spec_.model = ResolveVariant("deepseek_moe", "{layers: 2, width: 16, heads: 2}").value();
  const std::unique_ptr<Model> model = StartingModel(spec_).value();
  const Batch batch = {.input = {4, {4}, {3, 4, 5, 6}}};
  const LayerStatistics alone = MeasureLayers(*model, batch);
  const LayerStatistics padded = MeasureLayers(*model, {.input = {7, {4}, {3, 4, 5, 6, 9, 9, 9}}});
  double loads = 0;
  for (const auto& [name, value] : alone) {
    EXPECT_NEAR(padded.at(name), value, 1e-4) << name;
    if (name.starts_with("expert_load/decoder.1/")) loads += value;
  }
  EXPECT_EQ(loads, 1);
}

TEST_F(RunTest, IgnoresACheckpointThatIsDamagedOrFromBeforeAForce) {
  const std::string unbroken = Bits(spec_);
  spec_.checkpoint = checkpoint_;
  ASSERT_TRUE(StopAt(20));
  const RunRecord forced = {.id = "a", .configuration = Json::Object{{std::string(kForcedKey), 1}}};
  double first_share = -1;
  ASSERT_TRUE(ExecuteRun(spec_, forced,
                         {.keep_going =
                              [&](double share) {
                                if (first_share < 0) first_share = share;
                                return true;
                              }})
                  .ok());
  EXPECT_EQ(first_share, 0);

  std::string file = ReadFile(checkpoint_).value();
  file[file.size() / 2] ^= 1;
  ASSERT_TRUE(WriteFileAtomically(checkpoint_, file).ok());
  std::string warning;
  EXPECT_TRUE(Bits(spec_, {.warn = [&](std::string_view text) { warning = text; }}) == unbroken);
  EXPECT_TRUE(absl::StrContains(warning, "checksum is wrong")) << warning;
}

TEST_F(RunTest, GoesOnWhenACheckpointCannotBeWritten) {
  const std::string unbroken = Bits(spec_);
  spec_.checkpoint = weights_ + "/under_a_file";
  spec_.checkpoint_seconds = 0;
  std::string warning;
  EXPECT_TRUE(Bits(spec_, {.warn = [&](std::string_view text) { warning = text; }}) == unbroken);
  EXPECT_TRUE(absl::StrContains(warning, "going on without a checkpoint")) << warning;
}

TEST_F(RunTest, VariantsShareInitialValuesUnlessTheInitSeedDiffers) {
  spec_.training.learning_rate = 0;
  const auto table = [&](std::string_view variant, int64_t init_seed) {
    spec_.model = Variant(variant);
    spec_.init_seed = init_seed;
    Bits(spec_);
    const std::string file = ReadFile(weights_).value();
    const Safetensors weights = ParseSafetensors(file).value();
    return std::string(weights.tensors.at("embedding.table").bytes);
  };
  EXPECT_TRUE(table("vanilla", 0) == table("rope+swiglu", 0));
  EXPECT_FALSE(table("vanilla", 0) == table("vanilla", 1));
}

TEST_F(RunTest, SavedWeightsScoreWhatTheRunScored) {
  spec_.final_weights = weights_;
  const RunRecord record = ExecuteRun(spec_, {.id = "a"}).value();
  EXPECT_EQ(record.curve.size(), kCurveIntervals + 1);
  EXPECT_LT(record.curve.back().validation_loss, record.curve.front().validation_loss);

  const auto model = Model::Build(spec_.model, spec_.shape).value();
  model->Initialize(Random(99));
  ASSERT_TRUE(LoadWeights(weights_, *model).ok());
  Inference inference(*model, 1);
  EXPECT_EQ(task_->Evaluate(Split::kTest, inference).metrics, record.test.metrics);
}

TEST_F(RunTest, ScoresAndKeepsTheWeightsOfTheBestValidationStep) {
  spec_.training = Training(kWorsening);
  spec_.final_weights = weights_;
  const RunRecord record = ExecuteRun(spec_, {.id = "a"}).value();
  const CurvePoint best =
      std::ranges::min(std::span(record.curve).subspan(1), {}, &CurvePoint::validation_loss);
  ASSERT_LT(best.step, record.steps);
  EXPECT_EQ(record.scored_step, best.step);

  spec_.initial_weights = weights_;
  const auto model = StartingModel(spec_).value();
  Inference inference(*model, 1);
  EXPECT_EQ(ScoreBatches(task_->CurveBatches(), inference).loss, best.validation_loss);
  EXPECT_EQ(task_->Evaluate(Split::kTest, inference).metrics, record.test.metrics);
}

TEST_F(RunTest, ALastUpdateThatBreaksTheModelIsADivergence) {
  spec_.training = {.steps = 1, .batch = 4, .learning_rate = 1e38, .warmup = 0};
  const RunRecord record = ExecuteRun(spec_, {.id = "a"}).value();
  EXPECT_EQ(record.status, RunStatus::kDiverged);
  EXPECT_TRUE(record.test.metrics.empty());
}

}  // namespace
}  // namespace ablate
