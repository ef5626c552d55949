#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/random.h"
#include "results/tracking/interleaved.h"
#include "results/tracking/measures.h"
#include "results/tracking/regression.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

using Measures = std::vector<Measure>;

Measures Sample() { return ParseBenchmarkJson(SampleFile("benchmark.json"), "sample").value(); }

Measures Scaled(Measures measures, MeasureKind kind, double factor) {
  for (Measure& measure : measures) {
    for (double& value : measure.values) value *= measure.kind == kind ? factor : 1;
  }
  return measures;
}

absl::Status Decide(std::vector<MeasureChange> changes) {
  DecideChanges(0.05, changes);
  return GateStatus(changes);
}

absl::Status Gate(const Measures& base, const Measures& head) {
  return Decide(TestChanges(base, head));
}

TEST(BenchmarkJson, ReadsRepetitionsInAnyUnitAndSkipsAggregates) {
  const Measures measures = Sample();
  ASSERT_EQ(measures.size(), 3);
  EXPECT_EQ(measures[2].error, "1 of 1 repetitions ended in an error");
  EXPECT_EQ(measures[0].values.size(), 5);
  EXPECT_DOUBLE_EQ(measures[0].Typical().value_or(0), 6);
  EXPECT_EQ(measures[1].Typical(), 4e6);
  EXPECT_TRUE(Holds(ParseBenchmarkJson("[]", "x.json").status().message(), "x.json"));
}

TEST(Gate, FailsOnlyPastTheMarginAndBeyondTheNoise) {
  EXPECT_TRUE(Gate(Sample(), Sample()).ok());
  EXPECT_TRUE(Gate(Sample(), Scaled(Sample(), MeasureKind::kSpeed, 1.04)).ok());
  EXPECT_TRUE(Gate(Sample(), Scaled(Sample(), MeasureKind::kSpeed, 0.5)).ok());
  EXPECT_TRUE(absl::IsAborted(Gate(Sample(), Scaled(Sample(), MeasureKind::kSpeed, 1.15))));
  EXPECT_TRUE(absl::IsAborted(Gate(Sample(), Scaled(Sample(), MeasureKind::kMemory, 1.06))));
  Measures noisy = Sample();
  noisy[0].values = {4, 12, 5, 9, 7};
  EXPECT_TRUE(Gate(Sample(), noisy).ok());
  std::vector<MeasureChange> unclear = TestChanges(Sample(), noisy);
  DecideChanges(0.05, unclear);
  EXPECT_TRUE(Holds(ChangesAsMarkdown(unclear, 0.05), "to judge 1 change for the worse"));
  EXPECT_TRUE(absl::IsAborted(GateStatus(unclear, /*fail_on_unclear=*/true)));
}

TEST(Gate, MissingFailsAndNewPasses) {
  Measures more = Sample();
  more.push_back({.name = "a|b", .values = {1}});
  EXPECT_TRUE(Gate(Sample(), more).ok());
  EXPECT_TRUE(absl::IsAborted(Gate(more, Sample())));
  EXPECT_TRUE(Holds(ChangesAsMarkdown(TestChanges(more, Sample()), 0.05),
                    "| a\\|b | time | 1 ms |  |  |  | **missing** |"));
  EXPECT_TRUE(absl::IsFailedPrecondition(Gate({}, {Sample().front()})));
}

TEST(Gate, OtherMachinesAndFewRepetitionsAreNotComparable) {
  for (void (*edit)(Measure&) :
       {+[](Measure& m) { m.host = "other"; }, +[](Measure& m) { m.basis = "other"; },
        +[](Measure& m) { m.values.pop_back(); }}) {
    Measures head = Scaled(Sample(), MeasureKind::kSpeed, 2);
    edit(head[0]);
    EXPECT_TRUE(absl::IsFailedPrecondition(Gate(Sample(), head)));
  }
}

TEST(Gate, ComparesFoldersOnQualityBySeed) {
  int folders = 0;
  const auto folder = [&](const std::vector<double>& scores, const std::string& data = "") {
    FakeStudy study(ScratchPath(std::to_string(folders++)));
    study.AddTask("recall", "accuracy").data_hash = data;
    study.AddRow("base", scores);
    study.Load();
    return LoadMeasures(study.store.folder()).value();
  };
  const Measures base = folder({0.5, 0.7, 0.9});
  EXPECT_TRUE(Gate(base, base).ok());
  EXPECT_TRUE(Gate(base, folder({0.6, 0.801, 0.999})).ok());
  EXPECT_TRUE(absl::IsAborted(Gate(base, folder({0.4, 0.601, 0.799}))));
  EXPECT_TRUE(absl::IsAborted(Gate(base, folder({0.5, 0.7, kDiverges}))));
  EXPECT_TRUE(absl::IsFailedPrecondition(Gate(base, folder({0.4, 0.601, 0.799}, "other"))));
}

Measures Losses(const std::vector<double>& losses, const std::string& name = "row") {
  Measure measure = {.name = name, .kind = MeasureKind::kQuality, .unit = "loss", .values = losses};
  while (measure.seeds.size() < losses.size()) measure.seeds.push_back(std::ssize(measure.seeds));
  return {measure};
}

TEST(Gate, NeverPassesWhatIsMuchWorseOnEveryReading) {
  const Measures steady = Losses({2.00, 2.01, 1.99});
  EXPECT_TRUE(absl::IsAborted(Gate(steady, Losses({2.6, 3.4, 4.9}))));
  EXPECT_TRUE(absl::IsAborted(Gate(Losses({2.00, 2.01}), Losses({2.2, 40}))));
  EXPECT_TRUE(Gate(Losses({2.6, 3.4, 4.9}), steady).ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(Gate(Losses({1.2, 2, 3}), Losses({1.56, 3.4, 7.4}))));
  EXPECT_TRUE(absl::IsFailedPrecondition(Gate(steady, Losses({2, 2, 9})))) << "one seed blew up";

  Measures solved = Losses({0.99, 1, 0.995});
  solved[0].higher_is_better = solved[0].all_or_nothing = true;
  EXPECT_TRUE(absl::IsAborted(Gate(solved, Losses({0.7, 0.5, 0.1}))));
  EXPECT_TRUE(Gate(solved, Losses({1, 1, 0.1})).ok());

  const auto costs = [](MeasureKind kind, const std::vector<double>& values) {
    return Measures{{.name = "step", .kind = kind, .values = values}};
  };
  EXPECT_TRUE(absl::IsAborted(Gate(costs(MeasureKind::kMemory, {100, 100, 100}),
                                   costs(MeasureKind::kMemory, {130, 170, 246}))));
  EXPECT_TRUE(absl::IsAborted(Gate(costs(MeasureKind::kSpeed, {10, 10.1, 9.9, 10, 10}),
                                   costs(MeasureKind::kSpeed, {13, 13, 14, 13, 900}))));
}

TEST(Gate, RunsThatDivergeOrFailAreNotLeftOut) {
  int folders = 0;
  const auto folder = [&](const std::vector<double>& scores) {
    FakeStudy study(ScratchPath(std::to_string(folders++)));
    study.AddTask("text");
    study.AddRow("base", {2, 2.01, 1.99});
    if (!scores.empty()) study.AddRow("idea", scores);
    study.Load();
    return LoadMeasures(study.store.folder()).value();
  };
  const Measures shaky = folder({2, 2.01, kDiverges});
  EXPECT_TRUE(Gate(shaky, shaky).ok());
  EXPECT_TRUE(Gate(shaky, folder({2, 2.01, 2})).ok());
  EXPECT_TRUE(absl::IsAborted(Gate(shaky, folder({2, kDiverges, kDiverges}))));
  EXPECT_TRUE(absl::IsAborted(Gate(shaky, folder({3, 4, 2}))));
  EXPECT_TRUE(absl::IsAborted(Gate(shaky, folder({}))));
  for (const double fate : {kDiverges, kFails, kNotRun}) {
    EXPECT_TRUE(absl::IsAborted(Gate(folder({}), folder({2, 2, fate})))) << "though it is new";
  }
  const Measures broken = folder({kFails, kFails, kFails});
  EXPECT_TRUE(Gate(broken, broken).ok());
  EXPECT_TRUE(Gate(broken, folder({2, 2.01, 2})).ok());
  EXPECT_TRUE(absl::IsFailedPrecondition(Gate(folder({2, kNotRun, kNotRun}), folder({9, 9, 9}))));
}

// The two sides share no luck, which is the worst case. docs/ci.md has the figures.
TEST(Gate, RarelyStopsAHeadThatIsLikeItsBase) {
  constexpr int kTrials = 1000;
  const auto stops = [](int rows, int seeds, double noise, bool outliers) {
    Random random(rows * 100 + seeds);
    int stopped = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::array<Measures, 2> sides;
      for (int i = 0; i < 2 * rows; ++i) {
        std::vector<double> losses(seeds);
        for (double& loss : losses) {
          loss =
              2 * std::exp(noise * random.Normal() * (outliers && random.Below(10) == 0 ? 5 : 1));
        }
        sides[i % 2].push_back(Losses(losses, std::to_string(i / 2))[0]);
      }
      stopped += Gate(sides[0], sides[1]).ok() ? 0 : 1;
    }
    std::cout << rows << " rows, " << seeds << " seeds, noise " << noise
              << (outliers ? " with outliers: " : ": ") << stopped << "\n";
    return stopped;
  };
  for (const int rows : {1, 10}) {
    for (const int seeds : {3, 8}) {
      EXPECT_EQ(stops(rows, seeds, 0.01, false), 0);
      for (const double noise : {0.03, 0.1})
        EXPECT_LE(stops(rows, seeds, noise, false), kTrials / 20);
      EXPECT_LE(stops(rows, seeds, 0.03, true), kTrials / 20);
    }
  }
}

// A machine whose speed wanders, with jitter and with stalls that double a reading.
BenchmarkSampler NoisyMachine(int seed, double slowdown) {
  return [=, random = Random(seed), drift = 0.0](GateSide side) mutable {
    drift = 0.95 * drift + 0.04 * random.Normal();
    const double time = std::exp(drift + 0.04 * random.Normal()) * (random.Below(12) == 0 ? 2 : 1) *
                        (side == GateSide::kHead ? slowdown : 1);
    return Measures{{.name = "step", .values = {time}}};
  };
}

TEST(Interleaved, RarelyCriesWolfAndCatchesASlowdown) {
  int false_alarms = 0;
  int caught = 0;
  for (int seed = 0; seed < 500; ++seed) {
    false_alarms += Decide(TestInterleaved(NoisyMachine(seed, 1), {}).value()).ok() ? 0 : 1;
    caught += Decide(TestInterleaved(NoisyMachine(seed, 1.15), {}).value()).ok() ? 0 : 1;
  }
  EXPECT_LE(false_alarms, 2);
  EXPECT_GE(caught, 490);
}

TEST(Interleaved, MeasuresAgainBeforeItFails) {
  int calls = 0;
  const auto slow_at_first = [&](GateSide side) {
    const bool slow = ++calls <= 22 && side == GateSide::kHead;
    return Measures{{.name = "step", .values = {slow ? 2.0 : 1.0}}};
  };
  EXPECT_TRUE(Decide(TestInterleaved(slow_at_first, {}).value()).ok());
  EXPECT_EQ(calls, 42);
}

// Ten repetitions of "sort", of which the odd ones have `odd_members` too.
Measures Repetitions(std::string_view odd_members, std::string_view context = "") {
  std::vector<std::string> rows;
  rows.reserve(10);
  for (int i = 0; i < 10; ++i) {
    rows.push_back(absl::StrCat(R"({"name": "sort", "time_unit": "ns", "real_time": )", 100 + i % 3,
                                i % 2 == 1 ? odd_members : "", "}"));
  }
  return ParseBenchmarkJson(absl::StrCat(R"({"context": {"num_cpus": 2)", context,
                                         R"(}, "benchmarks": [)", absl::StrJoin(rows, ","), "]}"),
                            "file")
      .value();
}

std::string Table(const Measures& base, const Measures& head) {
  std::vector<MeasureChange> changes = TestChanges(base, head);
  DecideChanges(0.05, changes);
  return ChangesAsMarkdown(changes, 0.05);
}

TEST(Gate, ErrorsFailTheHeadAndAreToldOfTheBase) {
  const Measures errored =
      Repetitions(R"(, "error_occurred": true, "error_message": "not sorted")");
  for (const Measures& base : {Repetitions(""), errored, Measures()}) {
    EXPECT_TRUE(absl::IsAborted(Gate(base, errored)));
    EXPECT_TRUE(Holds(Table(base, errored),
                      "sort: in the head, 5 of 10 repetitions ended in an error (not sorted)."));
  }
  EXPECT_TRUE(Holds(Table(errored, Repetitions("")), "Passed with warnings on 1 measure"));
  EXPECT_TRUE(Holds(Table(errored, Repetitions("")), "in the base, 5 of 10"));
  EXPECT_TRUE(absl::IsAborted(Gate(Repetitions(""), Repetitions(R"(, "iterations": 0)"))));

  int calls = 0;
  const auto fails_later = [&](GateSide side) {
    return ++calls > 6 && side == GateSide::kHead ? errored : Repetitions("");
  };
  EXPECT_TRUE(Holds(TestInterleaved(fails_later, {}).status().message(), "not sorted"));
}

TEST(Gate, TellsWhatElseAFileSaysAgainstItself) {
  EXPECT_TRUE(Holds(Table(Repetitions(""), Repetitions("")), "## Passed\n"));
  for (const auto& [head, message] :
       {std::pair(Repetitions(R"(, "skipped": true, "skip_message": "no disk")"),
                  "skipped (no disk)"),
        {Repetitions(R"(, "repetitions": 20)"), "only 10 of its 20 repetitions"},
        {Repetitions(R"(, "cpu_time": 40)"), "so it waited"},
        {Repetitions("", R"(, "cpu_scaling_enabled": true)"), "frequency scaling"},
        {Repetitions("", R"(, "library_build_type": "debug")"), "debug build"},
        {Repetitions("", R"(, "load_avg": [7.5, 1, 1])"), "load was above"}}) {
    EXPECT_TRUE(Holds(Table(Repetitions(""), head), "Passed with warnings"));
    EXPECT_TRUE(Holds(Table(Repetitions(""), head), message));
  }
}

}  // namespace
}  // namespace ablate
