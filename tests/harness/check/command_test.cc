#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/json.h"
#include "gtest/gtest.h"

namespace ablate {
namespace {

struct Result {
  int status;
  std::string out, err;
};

Result RunCheck(std::string_view arguments) {
  const std::string out = testing::TempDir() + "out";
  const std::string err = testing::TempDir() + "err";
  const std::string command =
      absl::StrCat("tests/harness/check/broken_ablate check ", arguments, " >", out, " 2>", err);
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), ReadFile(out).value(), ReadFile(err).value()};
}

// "rope decoder ok; ..."
std::string Statuses(const Result& result) {
  const Json rows = Json::Parse(result.out).value();
  std::string all;
  for (const Json& row : *rows.array()) {
    absl::StrAppend(&all, *row["variant"].string(), " ", *row["setting"].string(), " ",
                    *row["status"].string(), "; ");
  }
  return all;
}

TEST(CheckCommand, ChecksEveryArchitectureAndSaysWhereOneHasNoMeaning) {
  const Result result = RunCheck("funnel+rope");
  EXPECT_EQ(result.status, 0);
  EXPECT_TRUE(result.out.starts_with("funnel+rope  decoder          n/a      ")) << result.out;
  EXPECT_TRUE(
      result.out.ends_with("\nfunnel+rope  encoder          ok\n"
                           "funnel+rope  encoder_decoder  ok\n"))
      << result.out;
  EXPECT_EQ(result.err, "1 n/a, 2 ok\n");
}

TEST(CheckCommand, FailsOnAnInvalidVariant) {
  const Result result = RunCheck("peeks");
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(absl::StrContains(result.out, "invalid  causality: output 0 changes with token 8"))
      << result.out;
}

TEST(CheckCommand, GoesOnAfterACrash) {
  const Result result = RunCheck("crashes shallower_2x --format json");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(Statuses(result),
            "crashes decoder failed; crashes encoder failed; crashes encoder_decoder failed; "
            "shallower_2x decoder ok; shallower_2x encoder ok; shallower_2x encoder_decoder ok; ");
  EXPECT_TRUE(absl::StrContains(result.out, "crashed (Aborted)"));
}

TEST(CheckCommand, UsesASuitesTasksAndOptions) {
  const std::string suite = testing::TempDir() + "suite.yaml";
  CHECK_OK(WriteFileAtomically(suite, R"(
variants: [peeks, sliding_window]
variant_options: {sliding_window: {model: {mixer: {window: 500}}}}
tasks: [{kind: recall}]
)"));
  const Result all = RunCheck("--format json --suite " + suite);
  EXPECT_EQ(all.status, 1);
  EXPECT_EQ(Statuses(all), "vanilla recall ok; peeks recall invalid; sliding_window recall ok; ");
  EXPECT_TRUE(absl::StrContains(all.out, "computes the same as the baseline"));

  const Result one = RunCheck("rope --set model.layers=1 --format json --suite " + suite);
  EXPECT_EQ(one.status, 0);
  EXPECT_EQ(Statuses(one), "vanilla recall ok; rope recall ok; ");
}

TEST(CheckCommand, RefusesBadInput) {
  for (const char* arguments : {"ropr", "rope+alibi", "--suite missing.yaml", "--set seeds=1"}) {
    const Result result = RunCheck(arguments);
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_EQ(result.out, "");
  }
  const Result result = RunCheck("three_key_heads");
  EXPECT_EQ(result.status, 2);
  EXPECT_TRUE(absl::StrContains(result.out, "refused  attention's 3 kv_heads")) << result.out;
}

}  // namespace
}  // namespace ablate
