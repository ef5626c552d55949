// What one study takes from another: runs, and the keys of its suite.

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "tests/harness/sweep/fixture.h"

namespace ablate {
namespace {

class ReuseTest : public ProgramTest {
 protected:
  Outcome Cached(std::string_view flags, std::string_view gigabytes = "1") const {
    return Shell(absl::StrCat("ABLATE_RUN_CACHE=cache ABLATE_RUN_CACHE_GB=", gigabytes,
                              " $ABLATE run suite.yaml --no-check ", flags));
  }
};

TEST_F(ReuseTest, ASecondStudyTakesTheBaselineFromTheCacheAndStandsAlone) {
  WriteTinySuite("variants: [rope]");
  ASSERT_TRUE(Cached("--out first").Is(0, "4 runs to train"));
  EXPECT_TRUE(Cached("--out second --variants alibi --dry-run").Is(0, "2 runs to train"));
  EXPECT_FALSE(std::filesystem::exists("second"));
  ASSERT_TRUE(Cached("--out second --variants alibi").Is(0, "2 runs to train"));
  EXPECT_TRUE(Cached("--out third --force").Is(0, "4 runs to train"));
  EXPECT_TRUE(Cached("--out fourth --keep-weights").Is(0, "4 runs to train"));

  ASSERT_TRUE(Shell("sed -i 's/\"loss\": [0-9]/\"loss\": 9/' cache/*").Is(0));
  EXPECT_TRUE(Cached("--out fifth").Is(0, "4 runs to train"));
  EXPECT_TRUE(Cached("--out fifth", "1e-9").Is(0));
  EXPECT_TRUE(FilesIn("cache").empty());
  ASSERT_TRUE(Sweep("--out uncached --variants alibi").Is(0, "4 runs to train"));
  EXPECT_EQ(AllBits("second"), AllBits("uncached"));
}

TEST_F(ReuseTest, AConfirmationThatRepeatsAnotherFoldersSaysSo) {
  WriteTinySuite("variants: [rope, alibi]");
  ASSERT_TRUE(Cached("--out first").Is(0));
  ASSERT_TRUE(Cached("--out second").Is(0, "6 runs came from the cache"));
  const auto confirm = [this](std::string_view flags) {
    return Shell(absl::StrCat(
        "ABLATE_RUN_CACHE=cache ABLATE_RUN_CACHE_GB=1 $ABLATE confirm --seeds 2 ", flags));
  };
  ASSERT_TRUE(confirm("first --variants rope").Is(0, "4 runs to train"));
  EXPECT_TRUE(confirm("second --variants rope,alibi").Is(0, "already tested rope on these seeds"));
}

TEST_F(ReuseTest, ALimitThatIsNoNumberIsRefused) {
  WriteTinySuite("variants: [rope]");
  for (const char* limit : {"off", "0GB", "-1", "nan"})
    EXPECT_TRUE(Cached("", limit).Is(2, "ABLATE_RUN_CACHE_GB must be a number")) << limit;
}

TEST_F(ReuseTest, ASuiteWinsOverTheOneThatItExtendsAndKeepsItsText) {
  Write("base/base.yaml", R"(seeds: 2
variants: [alibi]
model: {layers: 1, width: 16, heads: 2}
training: {batch: 4, learning_rate: 3e-3, precision: auto}
tasks: [{kind: language_model, name: text, data: {path: words.txt}, length: 8, held_out_bytes: 256, training: {steps: 500}}]
)");
  std::filesystem::rename("text.txt", "base/words.txt");
  Write("suite.yaml", "extends: base/base.yaml\nvariants: [rope]\ntraining: {steps: 5}\n");
  ASSERT_TRUE(Sweep().Is(0, "4 runs to train"));
  const RunRecord record = Record(Cells()["text/rope"].runs.at(0));
  EXPECT_EQ(record.steps, 5);
  EXPECT_EQ(record.configuration["training"]["batch"], 4);
  EXPECT_EQ(record.test.by_length.size(), 4);

  const Json precision =
      Json::Parse(ReadFile("runs/suite/plan.json").value()).value()["request"]["auto_precision"];
  EXPECT_EQ(precision, record.configuration["training"]["precision"]);
  // A machine with other instructions goes on in the same precision.
  ASSERT_TRUE(Shell("ONEDNN_MAX_CPU_ISA=AVX2 $ABLATE run suite.yaml --no-check").Is(0));
  EXPECT_EQ(Record(Cells()["text/rope"].runs.at(0)).configuration["training"]["precision"],
            precision);
  ASSERT_TRUE(Sweep().Is(0));

  Write("base/base.yaml", "extends: ../suite.yaml\n");
  EXPECT_TRUE(Ablate("confirm runs/suite --variants rope --seeds 2").Is(0));
  EXPECT_TRUE(Sweep().Is(2, "extends itself"));
  Write("suite.yaml", "extends: proxi\n");
  EXPECT_TRUE(Sweep().Is(2, "suite.yaml:1: unknown suite 'proxi'; did you mean 'proxy'?"));
}

TEST_F(ReuseTest, ExtendingTheProxyGivesAnOutlookAndMatchesOnlyWhatGrows) {
  Write("suite.yaml",
        "extends: proxy\nseeds: 2\ntraining: {steps: 2, learning_rate: 1e-2}\nvariants: [swiglu, "
        "{name: wide, model: {ffn_width: x2}}]\n");
  ASSERT_TRUE(Sweep("--jobs 2").Is(0, "The outlook at scale is"));
  auto cells = Cells();
  EXPECT_EQ(cells["matched/swiglu"].runs.at(0).id, cells["prose/swiglu"].runs.at(0).id);
  EXPECT_EQ(cells["matched/wide"].parameters, cells["prose/vanilla"].parameters);
  EXPECT_GT(cells["prose/wide"].table_parameters, 400 * 48) << "up to 512 pieces";
  EXPECT_EQ(cells["prose/wide"].table_parameters, cells["prose/vanilla"].table_parameters);
  EXPECT_TRUE(absl::StrContains(ReadFile("runs/suite/outlook.csv").value(), "\nwide,"));
}

}  // namespace

}  // namespace ablate
