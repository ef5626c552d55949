// The user's own trainer.

#include <csignal>
#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

class ExternalTest : public ProgramTest {
 protected:
  static void WriteSuite(std::string_view more,
                         std::string_view task_keys = "pattern: 'val loss ([0-9.]+)'") {
    Write("suite.yaml", absl::StrCat("settings: {gain: 0, rate: 2}\ntasks: [{kind: external, name: "
                                     "text, sources: trainer.sh, ",
                                     task_keys, "}]\n", more));
  }

  Outcome Train(std::string_view flags = "") const {
    return Sweep(absl::StrCat(flags, " -- sh trainer.sh {settings}"));
  }

  RunRecord WithFault(std::string_view fault, int status, std::string_view flags = "") const {
    EXPECT_TRUE(
        Train(absl::StrCat("--seeds 1 --set settings.fault=", fault, " ", flags)).Is(status))
        << fault;
    return Record(Cells()["text/baseline"].runs.at(0));
  }
};

TEST_F(ExternalTest, AnEditRetrainsAndNothingElseDoes) {
  WriteSuite("variants: [{name: good, settings: {gain: 0.5}}]");
  ASSERT_TRUE(Train().Is(0, "6 runs to train"));
  EXPECT_TRUE(Rows()["text/good"]["verdict"] == "better");
  EXPECT_NEAR(Rows()["text/good"]["delta"].number().value_or(0), -0.5, 0.02);
  EXPECT_TRUE(Rows()["text/good"]["flops_per_step"].is_null());
  EXPECT_TRUE(ReadFile("started")->starts_with("1 test 0\n1 test 0\n2 test 0\n"));

  WriteSuite("variants: [{name: renamed, settings: {gain: 0.5}}]");
  EXPECT_TRUE(Train().Is(0, " 0 runs to train"));
  EXPECT_TRUE(Train("--dry-run --set settings.rate=3").Is(0, "6 runs to train"));
  EXPECT_TRUE(Sweep("--dry-run -- sh trainer.sh {settings} more")
                  .Is(0, "sh trainer.sh --gain=0.5 --rate=2 more"));
  EXPECT_TRUE(Sweep("--dry-run -- sh trainer.sh {settings} more").Is(0, "6 runs to train"));
  Write("trainer.sh", ReadFile("trainer.sh").value() + "# a comment\n");
  EXPECT_TRUE(Train("--dry-run").Is(0, "6 runs to train"));
  EXPECT_TRUE(Ablate("confirm runs/suite --variants renamed -- sh trainer.sh {settings}")
                  .Is(2, "has changed since it was screened"));
}

TEST_F(ExternalTest, TakesNoCommandFromAFileAndStoresNoEnvironment) {
  WriteSuite("variants: [{name: odd, settings: {note: '$(touch pwned); `touch pwned` {seed}'}}]");
  EXPECT_TRUE(Sweep().Is(2, "needs your trainer's command"));
  EXPECT_TRUE(Sweep("-- no-such-trainer").Is(2, "no-such-trainer could not be started"));
  EXPECT_TRUE(Sweep("-- sh -c 'sh trainer.sh {settings}'").Is(2, "must stand alone"));
  EXPECT_TRUE(Sweep("-- sh trainer.sh {note}").Is(2, "baseline on text has no such setting"));
  EXPECT_TRUE(Ablate("run quick -- sh trainer.sh").Is(2, "kind: external"));
  EXPECT_FALSE(std::filesystem::exists("runs"));

  ASSERT_TRUE(Shell("TOKEN=hunter2 $ABLATE run suite.yaml -- sh trainer.sh {settings}").Is(0));
  EXPECT_FALSE(std::filesystem::exists("pwned"));
  EXPECT_TRUE(Shell("grep -r hunter2 runs").Is(1));
  EXPECT_TRUE(Ablate("confirm runs/suite --variants odd").Is(2, "needs your trainer's command"));
}

TEST_F(ExternalTest, EachFaultGivesItsStatusAndItsMessage) {
  WriteSuite("");
  const RunRecord crash = WithFault("crash", 1);
  EXPECT_EQ(
      crash.message,
      absl::StrCat("the command exited with status 3: out of ideas (log: runs/suite/external/",
                   crash.id, "/log.txt)"));
  EXPECT_TRUE(absl::StrContains(ReadFile("runs/suite/external/" + crash.id + "/log.txt").value(),
                                "val loss 9\n"));
  EXPECT_TRUE(WithFault("segv", 1).message.starts_with("the command crashed (Segmentation fault)"));
  EXPECT_EQ(WithFault("nan", 0).status, RunStatus::kDiverged);
  EXPECT_EQ(WithFault("bar", 0).test.metrics.at("loss"), 1.5e-5);
  EXPECT_TRUE(WithFault("hang", 1, "--set timeout=0.5").message.starts_with("passed its timeout"));
  EXPECT_TRUE(WithFault("hang", 1, "--hang-seconds 0.5").message.starts_with("hung"));
  EXPECT_EQ(CountNeighbours(), 0);
  EXPECT_TRUE(WithFault("bar", 1, "--set 'tasks.text.pattern=score (.+)'")
                  .message.starts_with("no score: no line"));
  EXPECT_EQ(WithFault("invalid", 1).message, "it sees the future");
  EXPECT_TRUE(Rows()["text/baseline"]["status"] == "invalid");
  EXPECT_TRUE(WithFault("edit", 1).message.starts_with("the source trainer.sh has changed"));

  WriteSuite("", "metric: loss");
  EXPECT_TRUE(absl::StrContains(WithFault("half_line", 1).message,
                                "metrics.jsonl:2: the last line is cut short"));
  EXPECT_TRUE(WithFault("bar", 1).message.starts_with("no score: it wrote no 'loss'"));
  const RunRecord logged = WithFault("none", 0);
  ASSERT_EQ(logged.curve.size(), 2);
  EXPECT_EQ(logged.curve[1].training_loss, 3);
  EXPECT_EQ(logged.curve[1].validation_loss, logged.test.metrics.at("loss"));
}

TEST_F(ExternalTest, AGigabyteOfOutputTakesLittleMemoryAndDisk) {
  WriteSuite("");
  const RunRecord record =
      WithFault("flood", 0, kIsSanitized ? "--memory-gb 0.7" : "--memory-gb 0.06");
  EXPECT_NEAR(record.test.metrics.at("loss"), 2.01, 0.011);
  const std::string log = ReadFile("runs/suite/external/" + record.id + "/log.txt").value();
  EXPECT_LT(log.size(), 35'000'000);
  EXPECT_TRUE(absl::StrContains(log.substr(log.size() - 30), "val loss 2.0"));
}

TEST_F(ExternalTest, StoppingTheSweepStopsAllThatItsRunsStarted) {
  WriteSuite("");
  for (const int signal : {SIGKILL, SIGTERM}) {
    const auto sweep =
        Start("run suite.yaml --jobs 2 --set settings.fault=hang -- sh trainer.sh {settings}");
    ASSERT_TRUE(Eventually([] { return CountNeighbours() >= 9; }));
    sweep->Signal(signal);
    EXPECT_TRUE(Finish(*sweep).Is(signal == SIGKILL ? -1 : 130));
    EXPECT_TRUE(Eventually([] { return CountNeighbours() == 0; }));
  }
  EXPECT_TRUE(Shell("cut -d ' ' -f 3 started | sort -u | xargs").Is(0, "0 1\n"));
  EXPECT_TRUE(FilesIn("runs/suite/records").empty());
}

TEST_F(ExternalTest, AnIgnoredSeedGivesNoVerdict) {
  WriteSuite("seeds: auto\nvariants: [{name: good, settings: {gain: 0.5}}]");
  const Outcome outcome = Train("--set settings.fault=unseeded");
  EXPECT_TRUE(outcome.Is(0, "ignore"));
  EXPECT_FALSE(Rows()["text/good"]["verdict"] == "better");
  EXPECT_EQ(Cells()["text/good"].runs.size(), 3);
}

TEST_F(ExternalTest, TunesOnValidationAndSplitsADesignIntoItsParts) {
  WriteSuite(R"(seeds: auto
variants: [{name: a, settings: {gain: 0.5}}, {name: b, settings: {rate: 4}}]
design: {factorial: [a, b]}
)");
  ASSERT_TRUE(Train("--jobs 2").Is(0));
  const Json report = Json::Parse(ReadFile("runs/suite/report.json").value()).value();
  std::map<std::string, double> effects;
  for (const Json& effect : *report["tables"].array()->at(0)["effects"].array())
    effects[*effect["name"].string()] = effect["delta"].number().value_or(9);
  ASSERT_EQ(effects.size(), 3);
  EXPECT_NEAR(effects["a"], -0.5, 0.02);
  EXPECT_NEAR(effects["b"], 0.4, 0.02);

  WriteSuite("tune: {fault: [none, segv]}");
  EXPECT_TRUE(Train().Is(1, "1 run failed"));
  EXPECT_TRUE(Rows()["text/baseline"]["status"] == "failed");

  WriteSuite("seeds: 1\ntune: {rate: [1, 2, 5]}");
  ASSERT_TRUE(Train().Is(0));
  EXPECT_EQ(Cells()["text/baseline"].tuned.at("settings.rate"), "2");
  EXPECT_TRUE(absl::StrContains(ReadFile("started").value(), "\n0 validation 0\n"));
}

}  // namespace
}  // namespace ablate
