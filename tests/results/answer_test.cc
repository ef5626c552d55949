// What a report opens with, and what weighs on it.

#include <gtest/gtest.h>

#include "absl/strings/str_join.h"
#include "base/json.h"
#include "results/report/exports.h"
#include "results/report/publish.h"
#include "results/report/sections.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

using Values = std::vector<double>;

std::string Answer(const FakeStudy& study) { return absl::StrJoin(AnswerOf(study.Load()), "\n"); }

// Gives each run of the latest row this curve, with a point every 70 steps from 0.
void SetCurves(FakeStudy& study, const Values& losses, std::optional<int64_t> scored_step = {}) {
  for (const PlanRun& run : study.plan.rows.back().runs) {
    RunRecord record = study.store.LoadRecord(run.id).value();
    record.curve.clear();
    record.scored_step = scored_step;
    for (const double loss : losses) {
      record.curve.push_back({.step = 70 * std::ssize(record.curve), .validation_loss = loss});
    }
    ASSERT_TRUE(study.store.SaveRecord(record).ok());
  }
}

// The differences -0.11, -0.10 and -0.09 have a standard error of 0.01 / √3, and t is 4.303.
TEST(Answer, SaysWhatHelpsByHowMuchAtWhatCostAndHowSurely) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {2, 2, 2}, 10);
  study.AddRow("gated", {1.89, 1.90, 1.91}, 12);
  const std::string answer =
      "gated helps: it lowers loss on text by 0.100 (95% interval 0.075 to 0.125, 3 seeds)";
  EXPECT_EQ(Answer(study),
            answer + " at a learning rate of 0.003 that was not tuned, with 20% more time.");
  for (const char* format : {"text", "md", "html", "json"}) {
    const std::string text = RenderReport(study.Load(), format).value();
    EXPECT_LT(text.find(answer),
              format == std::string("json") ? text.size() : text.find("Findings"))
        << format;
  }
}

TEST(Answer, PrefersAWinThatCostsNothingElsewhereAndNamesTheTasks) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {2, 2, 2});
  study.AddRow("conv", {1.5, 1.51, 1.52});
  study.AddRow("gated", {1.89, 1.90, 1.91});
  study.AddRow("lucky", {1.85, 1.95, 1.9});
  study.AddTask("recall", "accuracy");
  study.AddRow("base", {0.9, 0.9, 0.9});
  study.AddRow("conv", {0.25, 0.26, 0.24});
  study.AddRow("lucky", {0.15, 0.16, 0.14});
  EXPECT_TRUE(Answer(study).starts_with("gated helps"));
  EXPECT_TRUE(Holds(Answer(study), "conv helps on text (-0.490) but hurts on recall (-0.650)."));
  EXPECT_TRUE(Holds(FindingsOf(study.Load()).back(),
                    "lucky on text (-0.100), though it hurts on recall (-0.750)"));
}

TEST(Answer, SaysThatNothingLearnedATask) {
  FakeStudy study(ScratchPath());
  study.AddTask("recall", "accuracy").floor = 0.25;
  study.AddRow("base", {0.24, 0.241, 0.239});
  study.AddRow("rope", {0.26, 0.2611, 0.259});
  EXPECT_TRUE(Answer(study).starts_with("Nothing learned recall"));
  const std::string findings = absl::StrJoin(FindingsOf(study.Load()), " ");
  EXPECT_TRUE(Holds(findings, "nothing learned the task"));
  EXPECT_FALSE(Holds(findings, "rope"));
}

TEST(Verdict, BothSolvingTheTaskDoesNotMakeThemEquivalent) {
  FakeStudy study(ScratchPath());
  study.AddTask("recall", "accuracy").solved_at = 0.9;
  study.AddRow("base", {1, 1, 1});
  study.AddRow("near", {1, 0.999, 1});
  study.AddRow("far", {0.92, 0.93, 0.91});
  const Report report = study.Load();
  EXPECT_EQ(VerdictOf(report.tables[0].rows[1]), "equivalent");
  EXPECT_EQ(VerdictOf(report.tables[0].rows[2]), "inconclusive");
}

TEST(Overfit, IsNotedInEveryFormatAndWeighsOnTheAnswer) {
  FakeStudy study(ScratchPath());
  study.AddTask("t");
  study.AddRow("base", {1.13, 1.19, 1.16});
  SetCurves(study, {4, 0.9, 0.73, 0.8, 0.95, 1.1, 1.16});
  study.AddRow("narrow", {0.13, 0.18, 0.15});
  study.AddRow("shallow", {0.83, 0.88, 0.85});
  for (const char* format : {"text", "md", "csv", "json", "latex", "html"}) {
    const std::string text = RenderReport(study.Load(), format).value();
    EXPECT_TRUE(Holds(text, "ends at 1.16, well above its minimum of 0.73 at step 140")) << format;
  }
  const std::string first = AnswerOf(study.Load()).front();
  EXPECT_TRUE(first.starts_with("narrow is ahead, with a caveat")) << first;
  EXPECT_TRUE(Holds(first, "training.score_at: best"));
  // At its best step the baseline would beat this one.
  EXPECT_FALSE(study.Load().tables[0].rows[2].judgement.has_value());
}

TEST(Notes, OneThatWithholdsTakesTheVerdictFromEveryFormat) {
  FakeStudy study(ScratchPath());
  study.AddTask("t", "loss");
  study.AddRow("base", {2, 2.01, 2.02});
  study.AddRow("idea", {1, 1.02, 1.01});
  Report report = study.Load();
  ASSERT_EQ(VerdictOf(report.tables[0].rows[1]), "better");
  report.tables[0].rows[1].judgement.reset();
  report.tables[0].rows[0].notes.push_back(Note::Withhold("doubt", "its data is in doubt"));
  Analyse(report);
  const Json row = Json::Parse(ReportAsJson(report)).value()["rows"].array()->back();
  EXPECT_TRUE(row["verdict"].is_null());
  EXPECT_EQ(row["flags"], Json(Json::Array{"doubt"}));
  EXPECT_EQ(AnswerOf(report).front(),
            "No variant has a verdict against base. base on t: its data is in doubt.");
}

TEST(Margin, OfAnUnknownMetricIgnoresItsOffsetAndDirection) {
  const auto margin = [](double offset, double sign) {
    const PlanTask task = {.metric = "loss", .higher_is_better = sign < 0, .trainer = {}};
    TableJudge judge(task, {}, {}, "base", {});
    judge.LookAtAll(
        {{"base", {{1, offset + sign}, {2, offset + 2 * sign}, {3, offset + 3 * sign}}}});
    return judge.rule().margin;
  };
  EXPECT_EQ(margin(0, 1), 1);
  EXPECT_EQ(margin(1000, 1), 1);
  EXPECT_EQ(margin(100, -1), 1);
}

TEST(Overfit, NeedsARealRiseAndTheLastStepScored) {
  int tasks = 0;
  const auto step = [&](const Values& curve, bool external_accuracy = false,
                        std::optional<int64_t> scored_step = {}) {
    FakeStudy study(ScratchPath(std::to_string(tasks++)));
    study.AddTask("t", external_accuracy ? "accuracy" : "loss").trainer =
        external_accuracy ? Capabilities() : Capabilities::All();
    study.AddRow("base", {0.5, 0.6});
    SetCurves(study, curve, scored_step);
    return study.Load().tables[0].rows[0].overfit.value_or(Overfit{-1}).step;
  };
  EXPECT_EQ(step({4, 1, 1.2, 1.5}), 70);
  EXPECT_EQ(step({4, 1, 1.2, 1.5}, false, 70), -1);
  EXPECT_EQ(step({4, 2.1, 2, 2.02}), -1);
  EXPECT_EQ(step({4, 0.01, 0.001, 0.003}), -1);
  EXPECT_EQ(step({4, 2.2, 2, 2.3, 2.1, 2.3, 2.05, 2.25}), -1);
  EXPECT_EQ(step({0.1, 0.5, 0.9, 0.8, 0.7}, true), 140);
  EXPECT_EQ(step({0.1, 0.5, 0.8, 0.9}, true), -1);
}

}  // namespace
}  // namespace ablate
