// With default settings, a verdict is right or withheld.

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

class DefaultsTest : public ProgramTest {
 protected:
  static void WriteSuite(std::string_view keys) {
    Write("suite.yaml", absl::StrCat(keys, "\nmodel: {layers: 1, width: 16, heads: 2}\n",
                                     "tasks: [{name: text, kind: language_model, data: austen, "
                                     "tokenizer: bytes, length: 16, held_out_bytes: 2048}]\n"));
  }
  static std::string Answer() {
    return *Json::Parse(ReadFile("runs/suite/report.json").value())
                .value()["answer"]
                .array()
                ->front()
                .string();
  }
};

TEST_F(DefaultsTest, EachRowsRateIsTunedFromTheBaselines) {
  WriteSuite(
      "seeds: 1\ntraining: {steps: 150, batch: 4}\nvariants: [lion, {name: slow, training: "
      "{learning_rate: x1/10}}, {name: fixed, training: {learning_rate: 1e-3}}]");
  ASSERT_TRUE(Sweep().Is(0));
  std::map<std::string, PlanRow> rows = Cells();
  const double baseline = rows["text/vanilla"].learning_rate.value_or(0);
  EXPECT_GT(baseline, 3e-3);
  EXPECT_FALSE(Rows()["text/vanilla"]["tuning"]["at_edge"].boolean().value_or(true));
  EXPECT_TRUE(std::ranges::any_of(rows["text/lion"].tuning, [&](const PlanRun& run) {
    return std::abs(3 * run.learning_rate / baseline - 1) < 0.01;
  }));
  EXPECT_LE(rows["text/lion"].tuning.size(), 5);
  EXPECT_NEAR(rows["text/slow"].learning_rate.value_or(0), baseline / 10, 1e-9);
  EXPECT_EQ(rows["text/fixed"].learning_rate, 1e-3);
  EXPECT_TRUE(Sweep("--set training.learning_rate=auto").Is(0, " 0 runs to train"));
}

TEST_F(DefaultsTest, AWinSaysThatItHasMoreParametersAndAnUntunedRate) {
  WriteSuite(
      "training: {steps: 600, batch: 8, learning_rate: 3e-3}\nvariants: [{name: wide, model: "
      "{width: 48}}]");
  ASSERT_TRUE(Sweep().Is(0));
  EXPECT_TRUE(Answer().starts_with("wide, with ")) << Answer();
  EXPECT_TRUE(absl::StrContains(Answer(), "% more parameters, helps")) << Answer();
  EXPECT_TRUE(absl::StrContains(Answer(), "at a learning rate of 0.003 that was not tuned"))
      << Answer();
}

TEST_F(DefaultsTest, OnlyARunThatOverfitsIsScoredAtItsBestStep) {
  WriteSuite(
      "seeds: 1\ntraining: {steps: 300, batch: 8, learning_rate: 1e-2}\nvariants: [{name: few, "
      "training: {examples: 16}}]");
  std::map<std::string, std::map<std::string, Json>> rows;
  for (const char* step : {"auto", "last", "best"}) {
    ASSERT_TRUE(Sweep(absl::StrCat("--set training.score_at=", step)).Is(0));
    rows[step] = Rows();
  }
  EXPECT_EQ(rows["auto"]["text/vanilla"]["mean"], rows["last"]["text/vanilla"]["mean"]);
  EXPECT_EQ(rows["auto"]["text/few"]["mean"], rows["best"]["text/few"]["mean"]);
  EXPECT_LT(rows["auto"]["text/few"]["mean"].number(), rows["last"]["text/few"]["mean"].number());
}

TEST_F(DefaultsTest, ALeakThatTrainingOpensMakesTheRowInvalid) {
  WriteSuite(R"(
seeds: 1
training: {steps: 300, batch: 8, learning_rate: 2e-2}
variants:
  - name: gated
    model:
      residual:
        kind: formula
        parameters: {gate: {shape: [1], init: 0.9}}
        forward: |
          ahead = cat([x[:, 1:], x[:, -1:] * 0], 1)
          return x + gate * branch(norm(x)) + relu(gate - 1) * ahead
)");
  EXPECT_TRUE(Sweep().Is(1, "with its trained weights"));
  EXPECT_EQ(Rows()["text/gated"]["status"], "invalid");
  EXPECT_EQ(Rows()["text/vanilla"]["status"], "ok");
}

TEST_F(DefaultsTest, AFolderCountsItsChoicesOfSeeds) {
  Write("suite.yaml",
        "variants: [{name: a, settings: {gain: 1e-4}}, {name: b, settings: {gain: 2e-4}}]\ntasks: "
        "[{kind: external, name: t}]");
  const auto attempt = [&](const std::string& flags, const std::string& variant) {
    EXPECT_TRUE(Sweep(flags + " -- sh " + DataPath("trainer.sh") + " {settings}").Is(0));
    return Cells()["t/" + variant].attempt;
  };
  EXPECT_EQ(attempt("--seeds 3 --variants a", "a"), 1);
  const Json level = Rows()["t/a"]["ci_level"];
  EXPECT_EQ(attempt("--seeds 3 --variants a", "a"), 1);
  EXPECT_EQ(attempt("--seeds 4 --variants b", "b"), 1);
  EXPECT_EQ(attempt("--seeds 4 --variants a", "a"), 2);
  EXPECT_GT(Rows()["t/a"]["ci_level"].number(), level.number());
  EXPECT_EQ(attempt("--seeds 4 --set first_seed=9", "a"), 3);
  EXPECT_EQ(attempt("--seeds 3", "a"), 1);
}

}  // namespace

}  // namespace ablate
