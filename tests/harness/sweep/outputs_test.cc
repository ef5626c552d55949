// Commands lose nothing of the user's.

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

class OutputsTest : public ProgramTest {
 protected:
  static constexpr std::string_view kScores = "variant,seed,value\na,1,1\na,2,2\nb,1,3\nb,2,5\n";

  void ExpectRefused(const std::string& file, std::string_view command) const {
    Write(file, "my own");
    EXPECT_TRUE(Ablate(command).Is(2, file)) << command;
    EXPECT_EQ(ReadFile(file).value(), "my own") << command;
  }
};

TEST_F(OutputsTest, AReportSparesItsInputAndWritesNothing) {
  Write("study/scores.csv", kScores);
  EXPECT_TRUE(
      Ablate("report study/scores.csv --baseline a --out study").Is(2, "not written by ablate"));
  EXPECT_EQ(ReadFile("study/scores.csv").value(), kScores);
  EXPECT_EQ(FilesIn("study").size(), 1);
}

TEST_F(OutputsTest, NoCommandReplacesAFileThatItDidNotWrite) {
  Write("scores.csv", kScores);
  WriteTinySuite("baseline: llama");
  ASSERT_TRUE(Sweep("--keep-weights").Is(0));
  ASSERT_TRUE(Ablate("history add history.jsonl --from runs/suite --commit one").Is(0));
  ExpectRefused("a/report.tex", "report scores.csv --baseline a --out a");
  ExpectRefused("b/report.md", "run suite.yaml --out b");
  ExpectRefused("c/plan.json", "run suite.yaml --out c");
  ExpectRefused("d/probe.html", "probe runs/suite --out d");
  ExpectRefused("e/tokenizer.json", "export runs/suite --out e");
  ExpectRefused("bench.json", "bench --shapes tiny --out bench.json");
  ExpectRefused("page.html", "history page history.jsonl --out page.html");
  ExpectRefused("export.json", "history export history.jsonl --out export.json");
  EXPECT_EQ(FilesIn("b").size(), 1);
}

TEST_F(OutputsTest, ItsOwnOutputIsReplacedUntilSomeoneEditsIt) {
  WriteTinySuite("baseline: llama");
  for (int time = 0; time < 2; ++time) {
    for (const char* command :
         {"run suite.yaml --no-check", "probe runs/suite", "export runs/suite --out m",
          "history add h.jsonl --from runs/suite --commit one",
          "history page h.jsonl --out page.html", "history export h.jsonl --out export.json",
          "bench --shapes tiny --repetitions 1 --min-time 0.001 --out bench.json"}) {
      ASSERT_TRUE(Ablate(command).Is(0)) << command;
    }
  }
  ASSERT_TRUE(Shell("echo % mine >>runs/suite/report.tex").Is(0));
  EXPECT_TRUE(Sweep().Is(2, "report.tex has been edited"));
  ExpectRefused("m/model.safetensors", "export runs/suite --out m");
}

TEST_F(OutputsTest, ACommandThatFailsLeavesTheEarlierOutputWhole) {
  WriteTinySuite("baseline: llama");
  ASSERT_TRUE(Sweep("--keep-weights").Is(0));
  for (const auto& [first, second] :
       {std::pair("export runs/suite --out m", "--seed 2"), {"report runs/suite --out m", ""}}) {
    ASSERT_TRUE(Ablate(first).Is(0));
    const std::string before = Shell("find m -type f | sort | xargs ls -i").output;
    EXPECT_TRUE(
        Shell(absl::StrCat("ulimit -f 10; $ABLATE ", first, " ", second)).Is(1, "cannot write"));
    EXPECT_EQ(Shell("find m -type f | sort | xargs ls -i").output, before);
  }
}

TEST_F(OutputsTest, CommitsThatAreAddedAtOnceAreAllKept) {
  WriteTinySuite("");
  ASSERT_TRUE(Sweep().Is(0));
  EXPECT_EQ(Shell("for i in $(seq 16); do $ABLATE history add new/h.jsonl --from runs/suite "
                  "--commit c$i & done; wait; wc -l <new/h.jsonl")
                .output,
            "16\n");
}

TEST_F(OutputsTest, AReportGrowsNoFasterThanItsTasks) {
  std::vector<size_t> bytes;
  for (const int tasks : {30, 300}) {
    std::string scores = "task,variant,seed,value\n";
    for (int i = 0; i < tasks * 10; ++i)
      absl::StrAppend(&scores, "t", i / 10, ",v", i % 5, ",", i / 5 % 2, ",", i * 37 % 101, "\n");
    Write("many.csv", scores);
    bytes.push_back(Ablate("report many.csv --baseline v0 --format json").output.size());
  }
  EXPECT_GT(bytes[1], 9 * bytes[0]);
  EXPECT_LT(bytes[1], 11 * bytes[0]);
}

TEST_F(OutputsTest, AUsersNameWinsOverABuiltInOne) {
  WriteTinySuite(
      "variants: [{name: swiglu, model: {position: alibi}}, {name: rope, extends: rope, model: "
      "{layers: 2}}, geglu]");
  const auto model = [&](const std::string& name) {
    return Json::Parse(Ablate("describe --suite suite.yaml --format json " + name).output)
        .value()["model"];
  };
  EXPECT_EQ(model("swiglu")["position"]["kind"], "alibi");
  EXPECT_EQ(model("swiglu")["feed_forward"], model("vanilla")["feed_forward"]);
  EXPECT_EQ(model("rope")["position"]["kind"], "rope");
  EXPECT_EQ(model("rope")["layers"], 2);
  EXPECT_EQ(model("llama")["layers"], 1);
}

TEST_F(OutputsTest, AKeyAtItsDefaultChangesNoRun) {
  WriteTinySuite("");
  ASSERT_TRUE(Sweep().Is(0));
  EXPECT_TRUE(Sweep("--set training.clip=1 --set model.final_norm=true --set model.base_width=8")
                  .Is(0, " 0 runs to train"));
  EXPECT_TRUE(Sweep("--set training.clip=2").Is(0, " 0 stored"));
}

}  // namespace

}  // namespace ablate
