// first_release/ was written by commit 45d9941: a study, a confirmation, a run that was stopped
// midway, a history, and the report of that day. Never write it again.

#include <filesystem>

#include "absl/strings/match.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

class FirstReleaseTest : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    ASSERT_TRUE(Shell("cp -RL --no-preserve=mode " + DataPath("first_release") + "/. .").Is(0));
  }
};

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

TEST_F(FirstReleaseTest, ItsReportKeepsEveryFieldAndScore) {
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

// Fails after an edit that changes run ids: see "Source hashes" in docs/development.md.
TEST_F(FirstReleaseTest, ItsRunsAreReusedAndItsCheckpointIsResumed) {
  const std::string stopped =
      std::filesystem::directory_iterator("results/checkpoints")->path().filename();
  const std::string checkpoint =
      ReadFile("results/checkpoints/" + stopped + "/state.safetensors").value();
  EXPECT_TRUE(Sweep("--out results").Is(0, " 0 runs to train"));
  const Outcome extended = Sweep("--out results --seeds 3");
  EXPECT_TRUE(extended.Is(0, "4 runs to train"));
  EXPECT_FALSE(absl::StrContains(extended.output, "warning"));
  EXPECT_EQ(Cells("results")["text/rope"].confirmation.size(), 2);

  const PlanRun resumed = Cells("results")["recall/vanilla"].runs.at(2);
  ASSERT_EQ(resumed.id, stopped);
  const std::string seconds = Json(Record(resumed, "results").curve.at(1).seconds).Compact();
  EXPECT_TRUE(absl::StrContains(checkpoint, seconds)) << seconds;
}

}  // namespace
}  // namespace ablate
