#include <gtest/gtest.h>

#include <cmath>

#include "base/json.h"
#include "base/random.h"
#include "results/tracking/history.h"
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

TEST(BenchmarkJson, ReadsRepetitionsInAnyUnitAndSkipsAggregatesAndErrors) {
  const Measures measures = Sample();
  ASSERT_EQ(measures.size(), 2);
  EXPECT_EQ(measures[0].values.size(), 5);
  EXPECT_DOUBLE_EQ(measures[0].Typical(), 6);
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
}

TEST(Gate, MissingFailsAndNewPasses) {
  Measures more = Sample();
  more.push_back({.name = "a|b", .values = {1}});
  EXPECT_TRUE(Gate(Sample(), more).ok());
  EXPECT_TRUE(absl::IsAborted(Gate(more, Sample())));
  EXPECT_TRUE(Holds(ChangesAsMarkdown(TestChanges(more, Sample()), 0.05),
                    "| a\\|b | time | 1 ms |  |  |  | **missing** |"));
  EXPECT_TRUE(absl::IsFailedPrecondition(Gate({}, Sample())));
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

TEST(History, KeepsOneLineForEachCommitAndMarksTheStep) {
  const std::string path = ScratchPath("history.jsonl");
  for (int commit = 0; commit < 8; ++commit) {
    const Measures measures = Scaled(Sample(), MeasureKind::kSpeed, commit < 5 ? 1 : 1.2);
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
  EXPECT_TRUE(Holds(AddToHistory(path, {"c", "", Sample()}).message(), "history.jsonl:3:"));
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
