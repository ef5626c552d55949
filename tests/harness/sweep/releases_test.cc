// first_release/ was written by commit 45d9941 and second_release/ by a362d2b: studies with their
// confirmations, kept weights and reports. Never write them again. Suites were named by way of
// /proc/self/cwd, so that a copy finds its data.

#include <gmock/gmock.h>

#include "absl/strings/match.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

class ReleaseTest : public ProgramTest {
 protected:
  void Copy(std::string_view release) const {
    ASSERT_TRUE(Shell("cp -RL --no-preserve=mode " + DataPath(release) + "/. .").Is(0));
  }
};

class EachReleaseTest : public ReleaseTest, public testing::WithParamInterface<const char*> {
  void SetUp() override {
    ProgramTest::SetUp();
    Copy(GetParam());
  }
};

INSTANTIATE_TEST_SUITE_P(, EachReleaseTest, testing::Values("first_release", "second_release"));

// Members may be added. Intervals are now cut to what is possible, and places on the front rarer.
void ExpectKept(const std::string& key, const Json& then, const Json& now) {
  if (key.ends_with("ci") || key == "pareto" || key == "cost_flags" || key == "notes") {
    EXPECT_EQ(now.is_null(), then.is_null()) << key;
  } else if (then.object() != nullptr) {
    for (const auto& [inner, value] : *then.object()) ExpectKept(inner, value, now[inner]);
  } else if (then.array() != nullptr && now.array() != nullptr &&
             then.array()->size() == now.array()->size()) {
    for (size_t i = 0; i < then.array()->size(); ++i)
      ExpectKept(key, then.array()->at(i), now.array()->at(i));
  } else {
    EXPECT_EQ(now.Compact(), then.Compact()) << key;
  }
}

TEST_F(ReleaseTest, TheFirstOnesReportKeepsEveryFieldAndScore) {
  Copy("first_release");
  const Outcome report = Ablate("report results --format json");
  ASSERT_TRUE(report.Is(0));
  const Json now = Json::Parse(report.output).value();
  const Json then = Json::Parse(ReadFile("first_report.json").value()).value();
  for (const auto& [key, value] : *then.object())
    EXPECT_EQ(now[key].is_null(), value.is_null()) << key;
  for (const char* list : {"rows", "confirmation"}) ExpectKept(list, then[list], now[list]);
  EXPECT_TRUE(Ablate("history add history.jsonl --from results --commit second").Is(0));
  EXPECT_TRUE(Ablate("history page history.jsonl").Is(0, "first"));
}

TEST_P(EachReleaseTest, ItsReportKeepsItsScoresAndCanBeWrittenAgain) {
  const Json then = Json::Parse(ReadFile("kept/report.json").value()).value();
  ASSERT_TRUE(Ablate("report kept --out kept").Is(0));
  const Json now = Json::Parse(ReadFile("kept/report.json").value()).value();
  for (const char* list : {"rows", "confirmation"}) ExpectKept(list, then[list], now[list]);
}

TEST_P(EachReleaseTest, ItsKeptWeightsExportAndProbe) {
  const std::vector<std::string> weights = FilesIn("kept/weights");
  EXPECT_TRUE(Ablate("export kept --variant llama --out exported").Is(0, "LlamaForCausalLM"));
  const Outcome probe = Ablate("probe kept");
  EXPECT_TRUE(probe.Is(0, "probe.html"));
  EXPECT_FALSE(absl::StrContains(probe.output, "again")) << probe.output;
  EXPECT_EQ(FilesIn("kept/weights"), weights);
}

TEST_P(EachReleaseTest, ItsDataIsStillReadWithItsOverlap) {
  // Today's rules refuse this text. The old ones read it, and find that it is another.
  ASSERT_TRUE(Shell("yes \"$(head -9 text.txt)\" | head -900 >again && mv again text.txt").Is(0));
  EXPECT_TRUE(Ablate("run model.yaml --dry-run").Is(2, "is also held out"));
  EXPECT_TRUE(Ablate("probe kept").Is(2, "has changed since it was trained"));
}

TEST_P(EachReleaseTest, WeightsThatNoLongerGiveTheirScoreAreRefused) {
  ASSERT_TRUE(Shell("rev text.txt >reversed && mv reversed text.txt").Is(0));
  EXPECT_TRUE(Ablate("probe kept").Is(2, "has changed since it was trained"));
}

TEST_P(EachReleaseTest, AConfirmationTrainsBothSidesAfresh) {
  std::map<std::string, PlanRow> before = Cells("kept");
  ASSERT_TRUE(Ablate("confirm kept --variants alibi --seeds 2").Is(0, "4 runs to train"));
  for (const auto& [name, row] : Cells("kept")) {
    EXPECT_EQ(row.runs.at(0).id, before[name].runs.at(0).id);
    for (const PlanRun& run : row.confirmation)
      EXPECT_NE(Record(run, "kept").versions.at("numerics"), "1");
  }
  EXPECT_TRUE(Ablate("confirm kept --variants alibi --seeds 2").Is(0, " 0 runs to train"));
}

TEST_P(EachReleaseTest, RunningItsSuiteAgainSaysWhyAndDeletesNothing) {
  const std::vector<std::string> before = FilesIn("kept");
  const std::string plan = ReadFile("kept/plan.json").value();
  const Outcome again = Ablate("run model.yaml --out kept --no-check");
  EXPECT_TRUE(again.Is(0, "another version of the engine"));
  EXPECT_TRUE(again.Is(0, " 0 stored"));
  EXPECT_FALSE(absl::StrContains(again.output, "another suite")) << again.output;
  EXPECT_THAT(FilesIn("kept"), testing::IsSupersetOf(before));
  EXPECT_EQ(Shell("cat kept/replaced/plan.*").output, plan);
}

TEST_F(ReleaseTest, TheRunsOfAUsersOwnTrainerAreNotTrainedAgain) {
  Copy("second_release");
  EXPECT_TRUE(
      Ablate("run own.yaml --out own -- sh own_trainer.sh {settings}").Is(0, " 0 runs to train"));
}

}  // namespace
}  // namespace ablate
