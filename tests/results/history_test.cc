#include "results/tracking/history.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/json.h"
#include "base/random.h"
#include "results/tracking/commit_date.h"
#include "results/tracking/trends.h"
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

// As `history add` reads it from a file.
std::vector<Measure> Benchmarked(const Json& context, const Values& times, double bytes) {
  Json::Array rows;
  for (const double ms : times) {
    rows.emplace_back(Json::Object{
        {"name", "step"}, {"real_time", ms}, {"time_unit", "ms"}, {"peak_bytes", bytes}});
  }
  return ParseBenchmarkJson(
             Json(Json::Object{{"context", context}, {"benchmarks", rows}}).Compact(), "made up")
      .value();
}

bool IsBlamed(const Trend& trend, size_t commit) {
  return std::ranges::any_of(trend.blames, [commit](const Blame& blame) {
    return blame.first <= commit && commit < blame.first + blame.suspects.size();
  });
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

TEST(History, FindsStepsBesideOtherChanges) {
  for (const Noise noise : {Noise{0, 0, 1}, {0, 0.001, 5}}) {
    EXPECT_EQ(Blamed(MadeUp({12, 10, 10, 13, 15}, noise)),
              "c1|-17%|confirmed|c3|+30%|confirmed|c4|+15%|unconfirmed");
    for (const int commits : {1, 6}) {
      EXPECT_EQ(Blamed(MadeUp(Held({{10, 12}, {9.6, commits}, {10.4, 3}}), noise), {0}),
                absl::StrCat("c", 12 + commits));
    }
    EXPECT_EQ(Blamed(MadeUp(Held({{10, 8}, {10.4, 4}, {10.8, 8}}), noise), {0, 7}),
              "c8 to c12|one of 5 commits");
  }
  int both = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const History history =
        MadeUp(Held({{10, 10}, {11.2, 1}, {14.5, 10}}), {0.02, 0.005}, Random(trial));
    const std::vector<Trend> trends = TrendsOf(history, 0.05);
    both += IsBlamed(trends[0], 10) && IsBlamed(trends[0], 11) ? 1 : 0;
  }
  EXPECT_GE(both, 196);
}

// Up to three steps of 8% to 40% at any commits, and perhaps one below the margin. Neighbouring
// steps go the same way, since one commit that the next takes back is a spike.
Values MixedLevels(int commits, Random& random, std::set<size_t>& steps) {
  const auto place = [&] { return 1 + static_cast<size_t>(random.Uniform() * (commits - 1)); };
  for (int left = 1 + random.Uniform() * std::min(3, commits / 4); left > 0; --left)
    steps.insert(place());
  const size_t small = random.Uniform() < 0.3 ? place() : 0;
  Values levels = {10};
  for (double sign = 1; std::ssize(levels) < commits;) {
    if (!steps.contains(levels.size() - 1)) sign = random.Uniform() < 0.5 ? 1 : -1;
    const double size = steps.contains(levels.size()) ? 0.08 * std::pow(5, random.Uniform())
                        : levels.size() == small      ? 0.03
                                                      : 0;
    levels.push_back(levels.back() * (1 + sign * size));
  }
  return levels;
}

// In half of the histories, a slower machine joins at some commit and times the same code.
History OnMachines(const Values& levels, Noise noise, Random random) {
  History history = MadeUp(levels, noise, random.Fork("first"));
  if (random.Uniform() < 0.5) return history;
  const History second = MadeUp(levels, noise, random.Fork("second"));
  for (auto i = static_cast<size_t>(random.Uniform() * std::ssize(levels)); i < levels.size();
       ++i) {
    Values times = second[i].measures[0].values;
    for (double& time : times) time *= 1.7;
    history[i].Add(Benchmarked(Json::Object{{"machine", "second"}}, times, 1.7e6));
  }
  for (HistoryEntry& entry : history) {
    Measure memory = {.name = "step", .kind = MeasureKind::kMemory, .values = {1e6}};
    entry.measures.push_back(memory);
  }
  return history;
}

// Prints the rates that docs/ci.md gives.
TEST(History, IsRightOnMixedHistories) {
  constexpr int kTrials = 150;
  std::array<int, 4> all = {};  // steps, those found, flat histories, those that blame
  for (const double of_commit : {0.0, 0.01, 0.02, 0.03}) {
    std::printf("noise %g:", of_commit);
    for (const int commits : {5, 8, 12, 24, 60}) {
      std::array<int, 4> counts = {0, 0, kTrials, 0};
      for (int trial = 0; trial < kTrials; ++trial) {
        Random random = Random(commits).Fork(trial).Fork(absl::StrCat(of_commit));
        const Noise noise = {of_commit, 0.02 * random.Uniform(), std::array{1, 5, 10}[trial % 3]};
        std::set<size_t> steps;
        const History history =
            OnMachines(MixedLevels(commits, random, steps), noise, random.Fork("steps"));
        const Trend first_machine =
            TrendsOf(history, 0.05).at(history.back().measures.size() > 1 ? 2 : 0);
        ASSERT_EQ(first_machine.name, "step (time)");
        for (const size_t step : steps) counts[1] += IsBlamed(first_machine, step) ? 1 : 0;
        counts[0] += std::ssize(steps);
        counts[3] +=
            Blamed(OnMachines(Values(commits, 10), noise, random.Fork("flat"))).empty() ? 0 : 1;
      }
      std::printf("  %d commits %.0f%% found, %.1f%% false;", commits,
                  100.0 * counts[1] / counts[0], 100.0 * counts[3] / kTrials);
      std::ranges::transform(all, counts, all.begin(), std::plus());
    }
    std::printf("\n");
  }
  std::printf("%d of %d steps found; %d of %d flat histories blame\n", all[1], all[0], all[3],
              all[2]);
  EXPECT_GE(all[1], 0.95 * all[0]);
  EXPECT_LE(all[3], 0.05 * all[2]);
}

TEST(History, ShowsWhatSpeaksAgainstAStep) {
  History history = MadeUp(Held({{50, 6}, {100, 3}}));
  for (size_t i = 0; i < history.size(); ++i) history[i].measures[0].host = i < 6 ? "a" : "b";
  history[6].measures[0].warnings = history[8].measures[0].warnings = {"the load was high"};
  EXPECT_EQ(Blamed(history), "c6|+100%|the host changed too, see its warnings");
  EXPECT_TRUE(Holds(HistoryPage(history, 0.05).lead.at(1), "c8: step (time): the load was high"));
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
  EXPECT_TRUE(Holds(WarningsOf(measures).at(0), "broken (time): 1 of 1"));
  const std::string path = ScratchPath("history.jsonl");
  const auto lead = [&](const std::vector<Measure>& added) {
    EXPECT_TRUE(AddToHistory(path, {"c", "", added}).ok());
    return absl::StrJoin(HistoryPage(LoadHistory(path).value(), 0.05).lead, " ");
  };
  EXPECT_TRUE(Holds(lead(measures), "has a warning. c: broken (time): 1 of 1"));
  EXPECT_EQ(LoadHistory(path).value()[0].measures.size(), 2);
  EXPECT_TRUE(Holds(lead({{.name = "other", .values = {1}}}), "broken (time)"));
  for (Measure& measure : measures) {
    measure.values = {1};
    measure.error = "";
    measure.warnings = {"the load was high"};
  }
  const std::string loaded = lead(measures);
  EXPECT_TRUE(Holds(loaded, "the load was high") && !Holds(loaded, "1 of 1"));
  for (Measure& measure : measures) {
    measure.warnings = {};
    measure.host = "the next runner";
  }
  EXPECT_FALSE(Holds(lead(measures), "warning"));
}

TEST(History, ASecondMachineIsNoChange) {
  for (const char* key : {"machine", "threads", "host_name"}) {
    const std::string path = ScratchPath(key);
    for (int commit = 0; commit < 10; ++commit) {
      for (const int machine : {1, 2}) {
        if (machine == 2 && commit < 5) continue;
        const auto measures =
            Benchmarked(Json::Object{{key, machine}}, {10.0 * machine}, 1e6 * machine);
        ASSERT_TRUE(AddToHistory(path, {absl::StrCat("c", commit), "", measures}).ok());
      }
    }
    EXPECT_EQ(HistoryPage(LoadHistory(path).value(), 0.05).lead[0],
              "No measure has changed by more than its noise and 5%. The history has 4 measures.")
        << key;
  }
}

TEST(History, GivesOldMemoryItsMachineAndLetsOldWarningsGo) {
  std::string text;
  for (int commit = 0; commit < 8; ++commit) {
    const auto measure = [&](const char* kind, const char* basis) {
      return absl::StrCat(R"({"name":"step","kind":")", kind,
                          R"(","unit":"","higher_is_better":false,"basis":")", basis,
                          R"(","values":[)", commit < 5 ? 10 : 17, "]}");
    };
    absl::StrAppend(&text, R"({"format":"ablate.history","version":1,"commit":"c)", commit,
                    R"j(","date":"banana","warnings":["step (time): it waited"],"measures":[)j",
                    measure("time", commit < 5 ? "A" : "B"), ",", measure("memory", ""), "]}\n");
  }
  History history = ParseHistory(text, "old").value();
  EXPECT_EQ(Blamed(history), "");
  EXPECT_TRUE(Holds(HistoryPage(history, 0.05).lead.at(1), "c7: step (time): it waited"));
  history[7].Add(std::vector{history[7].measures[0]});
  EXPECT_EQ(HistoryPage(history, 0.05).lead.size(), 1);
}

TEST(History, CommitsTakeTheirPlaceByDate) {
  const std::string path = ScratchPath("history.jsonl");
  const auto add = [&](const char* commit, const char* date, double ms) {
    EXPECT_TRUE(
        AddToHistory(path, {commit, date, {{.name = "step", .basis = "A", .values = {ms}}}}).ok());
  };
  add("c7", "", 13);
  add("c5", "2001-01-05T09:00:00+01:00", 13);
  add("c6", "2001-01-05", 13);
  add("c4", "Thu Jan 4 23:30:00 2001 -0800", 10);
  add("c3", "2001-01-04 23:00:00 -0800", 10);
  add("c1", "2001-01-09", 10);
  add("c2", "2001-01-02", 10);
  add("c1", "2001-01-01", 10);
  add("c2", "", 10);
  const History history = LoadHistory(path).value();
  EXPECT_EQ(
      absl::StrJoin(history, " ", [](std::string* out, const auto& one) { *out += one.commit; }),
      "c1 c2 c3 c4 c5 c6 c7");
  EXPECT_EQ(HistoryPage(history, 0.05).lead[0],
            "The latest change for the worse: step (time) on A went from 10 ms to 13 ms (+30%) at "
            "commit c5. 1 of 1 measure got worse there.");
  for (const char* text :
       {"banana", "", "2026-02-30", "01-02-03", "infinite-future", "2026-01-05 x", "5/1/2026"})
    EXPECT_FALSE(ParseCommitDate(text).has_value()) << text;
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
