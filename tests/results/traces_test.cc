#include "results/store/traces.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/random.h"
#include "results/report/publish.h"
#include "tests/results/fake_study.h"
#include "tests/results/support.h"

namespace ablate {
namespace {

TEST(Trace, StaysSmallAndKeepsEverySpikeAndDip) {
  for (const int64_t steps : {100, 131, 1000, 300'000}) {
    const std::map<int64_t, double> planted = {
        {steps / 7, 50}, {steps / 3, -9}, {steps / 2, 20}, {steps - 1, 7}};
    Random random(1);
    Trace trace;
    for (int64_t step = 1; step <= steps; ++step) {
      trace.Add(step, planted.contains(step) ? planted.at(step) : random.Uniform());
      ASSERT_LE(trace.points.size(), Trace::kMaxPoints);
    }
    trace.Thin();
    EXPECT_LE(trace.points.size(), 130);
    EXPECT_GE(trace.points.size(), 64);
    EXPECT_EQ(trace.points.back().step - trace.points.front().step, steps - 1);
    EXPECT_TRUE(std::ranges::is_sorted(trace.points, {}, &Trace::Point::step));
    for (const auto& [step, value] : planted) {
      const auto kept = std::ranges::find(trace.points, step, &Trace::Point::step);
      ASSERT_NE(kept, trace.points.end()) << step;
      EXPECT_EQ(kept->value, value);
    }
  }
}

TEST(Trace, IsStoredToFourDigitsAndCheckedWhenRead) {
  RunRecord record = {.id = "a"};
  EXPECT_FALSE(Holds(SerializeRecord(record), "traces"));
  for (int64_t step = 0; const double value : {1.23456, 98765.4, HUGE_VAL})
    record.traces["x"].Add(++step, value);
  const std::string text = SerializeRecord(record);
  EXPECT_TRUE(Holds(text, "[1.235, 98770.0, null]"));
  EXPECT_EQ(SerializeRecord(ParseRecord(text).value()), text);
  record.traces["x"].points[0].step = 9;
  EXPECT_TRUE(
      Holds(ParseRecord(SerializeRecord(record)).status().message(), "order of their steps"));
  record.traces["x"] = {};
  EXPECT_FALSE(ParseRecord(SerializeRecord(record)).ok());
}

// Gives each run of the latest row that trace, until its last step.
void AddTrace(FakeStudy& study, const std::string& name,
              const std::function<double(int64_t seed, double step)>& value) {
  for (const PlanRun& run : study.plan.rows.back().runs) {
    RunRecord record = study.store.LoadRecord(run.id).value();
    for (int64_t step = 1; step <= record.steps; ++step)
      record.traces[name].Add(step, value(run.seed, static_cast<double>(step)));
    ASSERT_TRUE(study.store.SaveRecord(record).ok());
  }
}

TEST(Causes, ASpikeCountsOnlyBeyondThoseOfTheBaseline) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  const auto add = [&](const char* name, std::vector<double> peaks, double from = 300,
                       double to = 300) {
    study.AddRow(name, {2, 2, 2});
    AddTrace(study, "grad_norm", [&](int64_t seed, double step) {
      return step >= from && step <= to ? peaks[seed - 1] : 1;
    });
  };
  add("base", {1, 8, 1});
  add("alike", {9, 12, 15});
  add("once", {1, 40, 1});
  add("at_the_start", {900, 900, 900}, 5, 5);
  add("stays_up", {40, 40, 40}, 300, 600);
  add("mostly", {40, 1, 30});
  add("grossly_once", {1, 1, 900});
  for (const Report report = study.Load(); const ReportRow& row : report.tables[0].rows) {
    EXPECT_EQ(std::ranges::count(row.notes, "spike", &Note::code),
              row.variant.find("ly") != std::string::npos)
        << row.variant;
  }
}

TEST(Causes, ADivergedRunSaysWhatGrewFirst) {
  FakeStudy study(ScratchPath());
  study.AddTask("text");
  const auto add = [&](const char* name, double score, double score_grows, double norm_grows) {
    study.AddRow(name, {2, score});
    AddTrace(study, "max_attention_score/decoder.1",
             [&](int64_t, double step) { return step < score_grows ? 5 : 80; });
    AddTrace(study, "grad_norm", [&](int64_t, double step) { return step < norm_grows ? 1 : 1e6; });
  };
  add("base", 2, 1e9, 1e9);
  add("scores", kDiverges, 9, 12);
  add("gradient", kDiverges, 12, 9);
  add("sudden", kDiverges, 1e9, 1e9);
  const std::string text = RenderReport(study.Load(), "md").value();
  EXPECT_TRUE(Holds(text,
                    "scores: before seed 2 diverged at step 17, its largest attention score in "
                    "decoder.1 grew first, to 80 by step 9."));
  EXPECT_TRUE(Holds(text, "gradient: before seed 2 diverged at step 17, its grad_norm grew first"));
  EXPECT_TRUE(Holds(text, "sudden: before seed 2 diverged at step 17, nothing"));
}

}  // namespace
}  // namespace ablate
