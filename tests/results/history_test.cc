#include "results/tracking/history.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "base/random.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

using Values = std::vector<double>;
using History = std::vector<HistoryEntry>;

// Standard deviations, as shares of the level.
struct Noise {
  double of_commit = 0;
  double of_repetition = 0;
  int repetitions = 5;
};

History MadeUp(const Values& levels, Noise noise = {}, Random random = Random(1)) {
  History history;
  for (const double level : levels) {
    const double drawn = level * (1 + noise.of_commit * random.Normal());
    Values times(noise.repetitions);
    for (double& time : times) time = drawn * (1 + noise.of_repetition * random.Normal());
    history.push_back(
        {absl::StrCat("c", history.size()), "today", {{.name = "step", .values = times}}});
  }
  return history;
}

Values Held(std::initializer_list<std::pair<double, int>> levels) {
  Values values;
  for (const auto& [level, commits] : levels) values.insert(values.end(), commits, level);
  return values;
}

// Each row's cells in `columns`: by default its commit, change and evidence.
std::string Blamed(const History& history, std::initializer_list<int> columns = {0, 3, 7}) {
  std::vector<std::string> cells;
  for (const Document page = HistoryPage(history, 0.05);
       const auto& row : page.sections[0].table.rows) {
    for (const int column : columns) cells.push_back(row[column].text);
  }
  return absl::StrJoin(cells, "|");
}

TEST(History, BlamesEachCommitForItsOwnChange) {
  const History stairs = MadeUp(Held({{50, 10}, {62, 1}, {80, 10}}));
  EXPECT_EQ(Blamed(stairs), "c10|+24%|confirmed|c11|+29%|confirmed");
  EXPECT_EQ(Blamed(stairs, {5, 6}), "50 ms|62 ms|62 ms|80 ms");
  EXPECT_EQ(Blamed(MadeUp(Held({{50, 1}, {70, 23}}))), "c1|+40%|confirmed");
  EXPECT_EQ(Blamed(MadeUp(Held({{50, 23}, {70, 1}}))), "c23|+40%|unconfirmed");
  EXPECT_EQ(Blamed(MadeUp({50, 62, 80}, {0, 0.01}), {0}), "c1|c2");
}

TEST(History, StairsAreNotNoise) {
  EXPECT_EQ(Blamed(MadeUp({50, 50, 60, 72, 86, 86}, {0, 0.01, 10}), {0}), "c2|c3|c4");
  EXPECT_EQ(Blamed(MadeUp({50, 60, 72, 86, 104, 124}, {0, 0.01, 10}), {0}), "c1|c2|c3|c4|c5");
  EXPECT_EQ(Blamed(MadeUp({50, 50, 100}, {0, 0, 1})), "c2|+100%|unconfirmed");
  EXPECT_EQ(Blamed(MadeUp({50, 100}, {0, 0, 1})), "c1|+100%|unconfirmed");
}

TEST(History, ShowsWhatSpeaksAgainstAStep) {
  History history = MadeUp(Held({{50, 6}, {100, 3}}));
  for (size_t i = 0; i < history.size(); ++i) history[i].measures[0].host = i < 6 ? "a" : "b";
  history[6].warnings = history[8].warnings = {"the load was high"};
  EXPECT_EQ(Blamed(history), "c6|+100%|the host changed too, see its warnings");
  EXPECT_TRUE(Holds(HistoryPage(history, 0.05).lead.at(1), "c8: the load was high"));
}

TEST(History, IgnoresSpikesAndSmallChanges) {
  EXPECT_EQ(
      Blamed(MadeUp(Held({{50, 9}, {90, 1}, {50, 9}, {51.5, 9}, {20, 1}, {51.5, 1}}), {0.005})),
      "");
  EXPECT_EQ(Blamed(MadeUp(Values(9, 0))), "");
  EXPECT_EQ(Blamed(MadeUp({50})), "");
}

TEST(History, GivesARangeWhereNoCommitStandsOut) {
  const History step = MadeUp(Held({{50, 10}, {60, 10}}));
  History noisy = step;
  noisy[9].measures[0].values = {44, 49, 54, 61, 66};
  EXPECT_EQ(Blamed(noisy), "c9 to c10|+20%|one of 2 commits");
  History unmeasured = step;
  unmeasured[8].measures = unmeasured[9].measures = {};
  EXPECT_EQ(Blamed(unmeasured), "c8 to c10|+20%|one of 3 commits");
  EXPECT_EQ(Blamed(MadeUp(Held({{50, 10}, {200, 1}, {60, 10}}))),
            "c10 to c11|+20%|one of 2 commits");

  Values drift;
  for (double level = 50; drift.size() < 30; level *= 1.01) drift.push_back(level);
  EXPECT_TRUE(Holds(Blamed(MadeUp(drift)), "one of"));
  EXPECT_FALSE(Holds(Blamed(MadeUp(drift)), "|confirmed"));
}

// Prints the rates that docs/ci.md gives. The step takes each place in turn, up and down.
TEST(History, FindsPlantedStepsAndRarelyBlamesTheInnocent) {
  constexpr int kTrials = 400;
  for (const Noise noise : {Noise{0, 0.01, 5}, {0.01, 0.01, 5}, {0.01, 0, 1}}) {
    for (const int commits : {8, 24, 60}) {
      int found = 0;
      int false_alarms = 0;
      for (int trial = 0; trial < kTrials; ++trial) {
        const Random random = Random(commits).Fork(trial);
        const int at = 1 + trial / 2 % (commits - 1);
        const Values levels = Held({{50, at}, {trial % 2 == 0 ? 55 : 45, commits - at}});
        found += Blamed(MadeUp(levels, noise, random), {0}) == absl::StrCat("c", at) ? 1 : 0;
        false_alarms += Blamed(MadeUp(Values(commits, 50), noise, random)).empty() ? 0 : 1;
      }
      std::printf("noise %g and %g, %d commits: %d of %d found, %d false\n", noise.of_commit,
                  noise.of_repetition, commits, found, kTrials, false_alarms);
      EXPECT_GE(found, 0.95 * kTrials);
      EXPECT_LE(false_alarms, 0.05 * kTrials);
    }
  }
}

TEST(History, TightRepetitionsDoNotHideANoisyMachine) {
  const auto false_alarms = [](int commits) {
    int count = 0;
    for (int trial = 0; trial < 200; ++trial) {
      count += Blamed(MadeUp(Values(commits, 50), {0.08, 0.005}, Random(trial))).empty() ? 0 : 1;
    }
    std::printf("noise 0.08, %d commits: %d of 200 false\n", commits, count);
    return count;
  };
  EXPECT_LE(false_alarms(60), 10);
  EXPECT_LE(false_alarms(24), 10);
  EXPECT_LE(false_alarms(8), 20) << "few commits say little about the noise";
}

TEST(History, LeavesOutWhatEndedInAnError) {
  std::vector<Measure> measures =
      ParseBenchmarkJson(SampleFile("benchmark.json"), "sample").value();
  EXPECT_TRUE(Holds(DropFailedMeasures(measures).at(0), "broken (time): 1 of 1"));
  EXPECT_EQ(measures.size(), 2);
}

TEST(History, KeepsOneLineForEachCommitAndMarksTheStep) {
  const std::string path = ScratchPath("history.jsonl");
  for (int commit = 0; commit < 8; ++commit) {
    const std::vector<Measure> measures = {{.name = "a", .values = {commit < 5 ? 1 : 1.2}},
                                           {.name = "b", .values = {1}}};
    for (const Measure& measure : {measures[0], measures[1], measures[0]}) {
      ASSERT_TRUE(AddToHistory(path, {"c" + std::to_string(commit), "today", {measure}}).ok());
    }
  }
  const std::vector<HistoryEntry> history = LoadHistory(path).value();
  ASSERT_EQ(history.size(), 8);
  EXPECT_EQ(history[0].measures.size(), 2);
  const DocumentTable steps = HistoryPage(history, 0.05).sections.at(0).table;
  ASSERT_EQ(steps.rows.size(), 1);
  EXPECT_EQ(steps.rows[0][0].text + " " + steps.rows[0][3].text, "c5 +20%");
}

TEST(History, ADamagedLineIsNamedAndNothingIsLost) {
  const std::string path = ScratchPath("history.jsonl");
  const std::string text = SampleFile("history_v1.jsonl") + "<<<<<<< HEAD\n";
  ASSERT_TRUE(WriteFileAtomically(path, text).ok());
  EXPECT_TRUE(Holds(AddToHistory(path, {"c", ""}).message(), "history.jsonl:3:"));
  EXPECT_EQ(ReadFile(path).value(), text);
}

TEST(History, ExportsOneDirectionAtATime) {
  const HistoryEntry last = ParseHistory(SampleFile("history_v1.jsonl"), "sample").value().back();
  EXPECT_EQ(Json::Parse(ExportForActionBenchmark(last, false)).value().Compact(),
            R"j([{"name":"step (time)","unit":"ms","value":7.0,"range":"± 1","extra":"CPU"}])j");
  EXPECT_EQ(Json::Parse(ExportForActionBenchmark(last, true)).value().Compact(),
            R"j([{"name":"recall/rope (quality)","unit":"accuracy","value":0.75}])j");
}

}  // namespace
}  // namespace ablate
