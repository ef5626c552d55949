#include <gtest/gtest.h>

#include <cmath>

#include "results/analysis/report.h"
#include "results/report/sections.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

Judgement JudgementOf(const ReportRow& row) { return row.judgement.value_or(Judgement()); }

TEST(Rows, ArePairedBySeed) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {1.0, 2.0, 3.0});
  PlanRow& cell = study.AddRow("rope", {0.9, 1.89, 2.91});
  std::swap(cell.runs[0], cell.runs[2]);
  const ReportTable table = study.Load().tables.at(0);
  const ReportRow& rope = table.rows[1];
  EXPECT_EQ(rope.runs[0].score, 0.9);
  EXPECT_EQ(JudgementOf(rope).verdict, Verdict::kBetter);
  EXPECT_NEAR(JudgementOf(rope).sd.value_or(0), 0.01, 1e-12);
  EXPECT_NEAR(rope.side_metrics.at("doubled").delta.value_or(0), -0.2, 1e-12);
  EXPECT_DOUBLE_EQ(table.rule.margin, 0.02);
  EXPECT_EQ(table.Ranked()[0]->variant, "rope");
}

TEST(Rows, EveryFateIsShownAndNoneIsAveragedAway) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {2, 2.1, 2.2});
  study.AddRow("unstable", {1, kDiverges, 1.1});
  study.AddRow("nan", {1, std::nan(""), 1.1});
  study.AddRow("broken", {1, kFails, kNotRun});
  study.AddRow("slow", {1, 1.1, kNotRun});
  study.AddRow("leaky", {0.1, 0.1, 0.2}).status = PlanStatus::kInvalid;
  study.AddRow("funnel", {}).status = PlanStatus::kNotApplicable;
  study.AddRow("tuning", {});
  study.AddTuning({{0.1, 2}, {1, kNotRun}});
  study.AddRow("hopeless", {});
  study.AddTuning({{0.1, kDiverges}, {1, kDiverges}});

  const ReportTable table = study.Load().tables.at(0);
  std::string statuses;
  for (const ReportRow& row : table.rows) {
    statuses += std::string(RowStatusName(row.status)) + " ";
    EXPECT_EQ(row.mean.has_value(), row.is_baseline) << row.variant;
    EXPECT_EQ(JudgementOf(row).verdict, Verdict::kInconclusive) << row.variant;
  }
  EXPECT_EQ(statuses, "ok diverged diverged failed pending invalid n/a pending diverged ");
  EXPECT_TRUE(Holds(table.rows[1].detail, "seed 2 stopped at step 17"));
  EXPECT_EQ(table.family_size, 6);
  EXPECT_EQ(table.rows[1].rank, 3);
  EXPECT_FALSE(table.rows[5].rank);
}

TEST(Rows, FloorsSolvedSharesCostsAndTheFront) {
  FakeStudy study(ScratchPath());
  PlanTask& task = study.AddTask("recall", "accuracy");
  task.floor = 0.06;
  task.solved_at = 0.9;
  study.AddRow("base", {1, 1, 0.1}, 10);
  study.AddRow("conv", {0.06, 0.07, 0.08}, 9.6).parameters = 114'000;
  study.AddRow("slow", {0.5, 0.5, 0.6}, 20).steps = 300;
  const std::vector<ReportRow> rows = study.Load().tables.at(0).rows;
  EXPECT_EQ(rows[0].solved, 2);
  EXPECT_TRUE(!rows[0].at_floor && rows[1].at_floor);
  EXPECT_TRUE(rows[1].cost.parameters && !rows[1].cost.time && !rows[1].cost.flops);
  EXPECT_TRUE(!rows[2].cost.time && rows[2].cost.flops == 0.5);
  EXPECT_TRUE(rows[0].on_pareto_front && rows[1].on_pareto_front && !rows[2].on_pareto_front);
}

TEST(Rows, TuningGivesSensitivityAndTheSharedRate) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {2, 2});
  study.AddTuning({{0.001, 2.5}, {0.003, 2}, {0.01, 2.25}});
  study.AddRow("narrow", {1, 1}).learning_rate = 0.001;
  study.AddTuning({{0.001, 1}, {0.003, 3}, {0.01, kDiverges}});
  const std::vector<ReportRow> rows = study.Load().tables.at(0).rows;
  EXPECT_EQ(rows[0].tuning.sensitivity, 0.5);
  EXPECT_EQ(rows[1].tuning.sensitivity, 2);
  EXPECT_EQ(rows[1].tuning.delta_at_shared_rate, 1);
  EXPECT_TRUE(!rows[0].tuning.at_edge && rows[1].tuning.at_edge);
}

TEST(Rows, ARateChosenWithinTheNoiseOfASeedIsACloseCall) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {1.9, 2, 2.1});
  study.AddTuning({{0.001, 2.28}, {0.003, 2}, {0.01, 3}});
  study.AddRow("clear", {1.9, 2, 2.1});
  study.AddTuning({{0.001, 2.29}, {0.003, 2}, {0.01, kDiverges}});
  const ReportTable table = study.Load().tables.at(0);
  EXPECT_TRUE(table.rows[0].tuning.close_call && !table.rows[1].tuning.close_call);
  EXPECT_TRUE(TuningSection(table).notes.at(0).starts_with("base: a close call"));
}

TEST(Screen, NamesThePromisingAndKeepsTheConfirmationApart) {
  for (const bool confirmed : {false, true}) {
    FakeStudy study(ScratchPath("it's here"));
    study.AddTask("text");
    study.AddRow("base", {2, 2, 2});
    if (confirmed) study.AddConfirmation({3, 3, 3, 3, 3});
    study.AddRow("lucky", {1.9, 1.95, 1.85});
    if (confirmed) study.AddConfirmation({3.1, 3.11, 3.12, 3.1, 3.09});
    study.AddRow("poor", {2.1, 2.05, 2.2});
    const Report report = study.Load();
    EXPECT_NEAR(JudgementOf(report.tables[0].rows[1]).delta.value_or(0), -0.1, 1e-12);
    EXPECT_EQ(report.tables[0].rows[1].seeds_needed, 6);
    EXPECT_EQ(report.promising.empty(), confirmed);
    if (confirmed) {
      EXPECT_EQ(report.confirmations.at(0).family_size, 1);
      EXPECT_EQ(JudgementOf(report.confirmations[0].rows[1]).verdict, Verdict::kWorse);
    } else {
      EXPECT_TRUE(Holds(report.confirm_command, "it'\\''s here' --variants lucky --seeds 5"));
    }
  }
}

TEST(Combinations, AreTestedAgainstTheSumOfTheirParts) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {2, 3, 4});
  for (const char* part : {"a", "b", "c"}) study.AddRow(part, {1.9, 2.9, 3.9});
  study.AddRow("a+b", {1.9, 2.901, 3.899});
  study.AddRow("a+b+c", {1.7, 2.701, 3.699});
  study.AddRow("a+unknown", {1, 2, 3});
  const std::vector<Additivity> sums = study.Load().tables.at(0).additivity;
  ASSERT_EQ(sums.size(), 2);
  EXPECT_NEAR(sums[0].sum_of_parts, -0.2, 1e-12);
  EXPECT_EQ(sums[0].interaction.verdict, Verdict::kWorse);
  EXPECT_EQ(sums[1].interaction.verdict, Verdict::kEquivalent);
}

TEST(AcrossTables, RanksFollowEachMetricsDirection) {
  FakeStudy study(ScratchPath());
  for (const char* metric : {"loss", "accuracy"}) {
    const double sign = study.AddTask(metric, metric).higher_is_better ? 1 : -1;
    study.AddRow("base", {0.5, 0.5, 0.5});
    for (const int gain : {1, 2, -1}) {
      const double score = 0.5 + sign * 0.1 * gain;
      study.AddRow(std::to_string(gain), {score, score + 0.001, score - 0.001}, 20);
    }
  }
  Report report = study.Load();
  EXPECT_EQ(report.correlations.at(0).rho, 1);
  EXPECT_EQ(report.summary.at(0).variant, "2");
  EXPECT_EQ(report.summary[0].verdicts[Verdict::kBetter], 2);
  EXPECT_EQ(report.summary[3].verdicts[Verdict::kWorse], 2);
  EXPECT_DOUBLE_EQ(report.summary[0].relative_time.value_or(0), 2);
  EXPECT_TRUE(report.summary[0].on_pareto_front && !report.summary[1].on_pareto_front);
}

TEST(AcrossTables, GainsGrowHoldOrFadeWithSize) {
  FakeStudy study(ScratchPath());
  study.plan.sizes = {"small", "large"};
  study.AddTask("text");
  study.size = "large";
  study.AddRow("base", {2, 2, 2});
  study.AddRow("fades", {2, 2.001, 1.999});
  study.AddRow("grows", {1.8, 1.801, 1.799});
  study.AddRow("holds", {1.9, 1.901, 1.899});
  study.size = "small";
  study.AddRow("base", {3, 3, 3});
  for (const char* variant : {"fades", "grows", "holds"}) study.AddRow(variant, {2.9, 2.9, 2.9});
  const Report report = study.Load();
  ASSERT_EQ(report.size_trends.size(), 3);
  for (const SizeTrend& trend : report.size_trends) EXPECT_EQ(trend.Name(), trend.variant);
}

TEST(Folders, MergeWithoutMixingMachinesTimings) {
  FakeStudy first(ScratchPath("first"));
  first.AddTask("text");
  first.AddRow("base", {2, 2.1});
  first.AddRow("gelu", {2, kNotRun});
  first.Load();
  FakeStudy second(ScratchPath("second"));
  second.machine.cpu = "Other CPU";
  second.AddTask("text");
  second.AddRow("rope", {1, 1.2});
  second.Load();
  FakeStudy third(ScratchPath("third"));
  third.AddTask("text");
  third.AddRow("gelu", {kNotRun, 2.2});
  third.Load();

  const Report report =
      LoadReport(std::vector{first.store.folder(), second.store.folder(), third.store.folder()})
          .value();
  const std::vector<ReportRow>& rows = report.tables.at(0).rows;
  EXPECT_EQ(rows.at(1).mean, 2.1);
  EXPECT_EQ(rows.at(2).mean, 1.1);
  EXPECT_TRUE(rows[0].step_ms && !rows[2].step_ms);
  EXPECT_TRUE(Holds(report.warnings.at(0), "Test CPU"));
  EXPECT_EQ(report.machines.size(), 2);
}

TEST(Folders, ADamagedRecordCostsOnlyItsRun) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  study.AddRow("base", {2, 2.1});
  const std::string id = study.AddRow("rope", {1, 1.2}).runs[0].id;
  const std::string path =
      study.store.folder() + "/records/" + id.substr(0, 2) + "/" + id + ".json";
  ASSERT_TRUE(WriteFileAtomically(path, "{\"format\"").ok());
  const Report report = study.Load();
  EXPECT_EQ(report.tables[0].rows[0].status, RowStatus::kOk);
  EXPECT_EQ(report.tables[0].rows[1].status, RowStatus::kPending);
  EXPECT_TRUE(Holds(report.warnings.at(0), path));
  EXPECT_TRUE(absl::IsInvalidArgument(LoadReport(std::vector{ScratchPath("absent")}).status()));
}

}  // namespace
}  // namespace ablate
