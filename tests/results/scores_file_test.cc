// Tables of scores as W&B, Optuna and people write them.

#include "results/analysis/scores_file.h"

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

absl::StatusOr<Report> Judge(std::string_view table, const ScoresRequest& request = {}) {
  const std::string path = ScratchPath("runs.csv");
  EXPECT_TRUE(WriteFileAtomically(path, table).ok());
  return LoadScoresFile(path, "adam", {.name = "scores", .trainer = {}}, request);
}

ReportRow Muon(std::string_view table, const ScoresRequest& request = {}) {
  return Judge(table, request).value().tables.at(0).rows.at(1);
}

std::string Stop(std::string_view table, const ScoresRequest& request = {}) {
  return std::string(Judge(table, request).status().message());
}

// Muon is lower by 0.2. Each row ends with that side's text.
std::string Runs(std::string_view adam = "", std::string_view muon = "") {
  return absl::StrReplaceAll(
      "adam,1,2.31@\nadam,2,2.32@\nadam,3,2.33@\nmuon,1,2.11#\nmuon,2,2.121#\nmuon,3,2.129#\n",
      {{"@", adam}, {"#", muon}});
}

std::string With(std::string_view column, std::string_view adam, std::string_view muon) {
  return absl::StrCat("variant,seed,value,", column, "\n",
                      Runs(absl::StrCat(",", adam), absl::StrCat(",", muon)));
}

bool Wins(const ReportRow& row) {
  return row.judgement && row.judgement->verdict == Verdict::kBetter;
}

TEST(ScoresFile, ColumnsAreNamedOrAskedFor) {
  const std::string wandb = "optimizer,Seed,val/loss,State\n" + Runs(",finished", ",finished");
  const ScoresRequest named = {.columns = {"variant=optimizer", "seed=Seed", "value=val/loss"}};
  EXPECT_TRUE(Wins(Muon(wandb, named)));
  EXPECT_NEAR(Muon(wandb, named).mean.value_or(0), 2.12, 1e-12);
  EXPECT_EQ(Judge(wandb, named)->tables[0].task.metric, "val/loss");
  EXPECT_TRUE(Holds(Stop(wandb, {.metric = "val/loss"}),
                    "--columns variant=NAME\nIts columns are: optimizer, Seed"));
  EXPECT_TRUE(Holds(Stop("Step,adam-1 - val/loss\n100,2.9\n"), "a row for each run"));
  EXPECT_TRUE(Holds(Stop(wandb, {.columns = {"variant=optimiser"}}), "did you mean 'optimizer'"));
  EXPECT_TRUE(Holds(Stop(wandb, {.columns = {"varient=optimizer"}}), "did you mean 'variant'"));
  EXPECT_TRUE(Holds(Stop("variant,seed,acc\n" + Runs(), {.columns = {"value=acc"}}), "--better"));
}

TEST(ScoresFile, ARunThatDidNotFinishHasNoScore) {
  for (const auto& [column, good, bad] :
       std::vector<std::array<const char*, 3>>{{"status", "keep", "crash"},
                                               {"State", "finished", "Crashed"},
                                               {"State", "finished", "killed"},
                                               {"state", "COMPLETE", "PRUNED"},
                                               {"state", "TrialState.COMPLETE", "TrialState.FAIL"},
                                               {"Exit code", "0", "137"},
                                               {"crashed", "False", "True"},
                                               {"error_message", "", "out of memory"}}) {
    EXPECT_TRUE(Wins(Muon(With(column, good, good)))) << column;
    const ReportRow row = Muon(With(column, good, bad));
    EXPECT_EQ(row.status, RowStatus::kFailed) << bad;
    EXPECT_FALSE(row.mean || row.judgement) << bad;
    EXPECT_FALSE(Muon(With(column, bad, good)).judgement) << bad;
  }
  EXPECT_EQ(Muon(With("State", "finished", "running")).status, RowStatus::kPending);
  EXPECT_TRUE(Holds(Stop(With("State", "finished", "terminated")), "runs.csv:5: it is not known"));
  EXPECT_TRUE(Wins(Muon(With("State", "Ohio", "Iowa"), {.columns = {"ignore=state"}})));

  const std::string optuna = With("state", "COMPLETE", "COMPLETE");
  EXPECT_EQ(Muon(optuna + "muon,,,FAIL\n").status, RowStatus::kFailed);
  EXPECT_TRUE(Holds(Judge(optuna + ",,,FAIL\n")->warnings.at(0), "line 8"));
}

TEST(ScoresFile, SeedsWithNoRowAreNotSurvivors) {
  const std::string table = "variant,seed,value\n" + Runs();
  const ReportRow survivors = Muon(table + "adam,4,2.3\nadam,5,2.3\n");
  EXPECT_FALSE(survivors.mean || survivors.judgement);
  EXPECT_TRUE(Holds(survivors.detail, "lacks the baseline's seed 4, 5; add those runs"));
  const ReportRow more = Muon(table + "muon,7,2.1\n");
  EXPECT_FALSE(more.judgement);
  EXPECT_TRUE(Holds(more.notes.at(0).text, "the baseline lacks seed 7"));
}

TEST(ScoresFile, OnlyScoresOfOneKindAreCompared) {
  for (const char* column :
       {"unit", "Units", "_step", "trainer/global_step", "epoch", "user_attrs_split", "dataset"}) {
    EXPECT_TRUE(Wins(Muon(With(column, "200", "200.0")))) << column;
    EXPECT_TRUE(Holds(Stop(With(column, "100", "200")), "'200' here and '100' on line 2"));
    EXPECT_TRUE(
        Wins(Muon(With(column, "100", "200"), {.columns = {absl::StrCat("ignore=", column)}})));
  }
  EXPECT_TRUE(Wins(Muon(With("warmup_steps", "100", "200"))));
  const std::string curves = With("step", "200", "200") + "adam,1,1,100\nmuon,1,9,100\n";
  EXPECT_TRUE(Holds(Stop(curves), "--where step=100"));
  EXPECT_TRUE(Wins(Muon(curves, {.where = {"Step=200"}})));
  EXPECT_TRUE(Holds(Stop(curves, {.where = {"step=300"}}), "no row has the step '300'"));
}

TEST(ScoresFile, TheMetricAndItsDirectionAreHonoured) {
  const std::string both = With("metric", "loss", "loss") + Runs(",accuracy", ",accuracy");
  EXPECT_TRUE(Holds(Stop(both), "--metric accuracy"));
  EXPECT_TRUE(Wins(Muon(both, {.metric = "loss"})));
  EXPECT_TRUE(Holds(Stop(both, {.metric = "bleu"}), "no row has the metric 'bleu'"));
  EXPECT_TRUE(Holds(Stop(With("metric", "accuracy", "accuracy")), "--better"));
  const std::string upward = With("direction", "maximize", "maximize");
  EXPECT_EQ(Muon(upward).judgement.value().verdict, Verdict::kWorse);
  EXPECT_TRUE(Holds(Stop(upward, {.higher_is_better = false}), "contradicts --better"));
  EXPECT_TRUE(Wins(Muon(With("lower_is_better", "TRUE", "TRUE"))));
}

}  // namespace
}  // namespace ablate
