#include "harness/cli/command_line.h"

#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "harness/cli/command.h"
#include "harness/provenance/provenance.h"

namespace ablate {
namespace {

using Words = std::vector<std::string>;

std::optional<Arguments> received;

absl::Status Train(const Arguments& arguments) {
  received = arguments;
  return arguments.Has("--fail") ? absl::AbortedError("a run failed") : absl::OkStatus();
}

const bool kRegistered = RegisterCommand({
    .name = "train",
    .summary = "Trains.",
    .flags = {{"SUITE", FlagType::kText, "The suite.", "", "", true},
              {"MORE", FlagType::kRepeated, "Others."},
              {"--seeds", FlagType::kInt, "How many.", "3"},
              {"--variants", FlagType::kList, "Which."},
              {"--set", FlagType::kRepeated, "Changes."},
              {"--format", FlagType::kText, "How.", "text", "text|json"},
              {"--fail", FlagType::kSwitch, "Fails."}},
    .examples = {"ablate train quick"},
    .run = Train,
});

struct Outcome {
  int status;
  std::string out, err;
};

Outcome Ablate(const Words& words) {
  std::ostringstream out, err;
  const int status = RunCommandLine(words, out, err);
  return {status, out.str(), err.str()};
}

TEST(CommandLine, DeliversValuesAsTyped) {
  ASSERT_EQ(Ablate({"train", "--set", "a=[1,2]", "--variants", "a, b+c", "quick", "--set=b=", "x",
                    "--variants", "d", "y", "--set", "--time=5"})
                .err,
            "");
  EXPECT_EQ(received->Text("SUITE"), "quick");
  EXPECT_EQ(received->Texts("MORE"), (Words{"x", "y"}));
  EXPECT_EQ(received->Texts("--set"), (Words{"a=[1,2]", "b=", "--time=5"}));
  EXPECT_EQ(received->Texts("--variants"), (Words{"a", "b+c", "d"}));
  EXPECT_EQ(received->Int("--seeds"), 3);
  EXPECT_FALSE(received->Has("--fail"));
}

TEST(CommandLine, BadInputExitsWithTwoAndAHint) {
  const std::pair<Words, std::string> cases[] = {
      {{}, "Usage"},
      {{"trian"}, "did you mean 'train'?"},
      {{"train"}, "SUITE is required"},
      {{"train", "q", "--seed=2"}, "unknown flag '--seed'; did you mean '--seeds'?"},
      {{"train", "q", "--seeds", "0"}, "--seeds must be at least 1"},
      {{"train", "q", "--seeds", "two"}, "--seeds must be a whole number"},
      {{"train", "q", "--seeds"}, "--seeds"},
      {{"train", "q", "--variants", ","}, "--variants needs a value"},
      {{"train", "q", "--format", "jsno"}, "did you mean 'json'?"},
      {{"train", "q", "--fail=false"}, "fail"},
  };
  for (const auto& [words, hint] : cases) {
    const Outcome outcome = Ablate(words);
    EXPECT_EQ(outcome.status, 2) << hint;
    EXPECT_NE(outcome.err.find(hint), std::string::npos) << outcome.err;
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(CommandLine, AFailureExitsWithOne) {
  const Outcome outcome = Ablate({"train", "q", "--fail"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "ablate: a run failed\n");
}

TEST(CommandLine, HelpHasExamples) {
  for (const Words& words : {Words{"--help"}, Words{"train", "--help"}, Words{"help", "train"}}) {
    const Outcome outcome = Ablate(words);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_NE(outcome.out.find("Examples:\n  ablate train quick"), std::string::npos);
  }
  EXPECT_EQ(Ablate({"--version"}).out, "ablate " + std::string(Version()) + "\n");
}

}  // namespace
}  // namespace ablate
