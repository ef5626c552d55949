// Runs over the registry, so an option cannot be added without a case here.

#include <gtest/gtest.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "harness/task/registry.h"
#include "tests/tasks/support.h"

namespace ablate {
namespace {

using Settings = std::map<std::string, std::string>;

void WriteData() {
  for (const int seed : {0, 1}) {
    const std::string prose = MadeUpProse(400, seed);
    WriteScratch(absl::StrCat(seed, ".txt"), prose);
    std::string table = "text,source,target,label,other\n";
    for (const std::string_view line : absl::StrSplit(prose, '\n', absl::SkipEmpty())) {
      absl::StrAppend(&table, line, ",", line, ",", line, ",", line.size() % 2, ",",
                      line.size() % 3, "\n");
    }
    WriteScratch(absl::StrCat(seed, ".csv"), table);
  }
}

bool Declares(const TaskKind& kind, std::string_view option) {
  return std::ranges::count(kind.options, option, &OptionSpec::name) > 0;
}

Settings BaseSettings(const TaskKind& kind) {
  if (!Declares(kind, "data")) return {{"held_out", "64"}};
  return {{"data", Declares(kind, "held_out") ? "0.csv" : "0.txt"}, {"tokenizer", "words"}};
}

Settings OtherValues(const TaskKind& kind) {
  Settings values = {{"children", "3"},
                     {"copied", "3"},
                     {"depth", "1"},
                     {"dimensions", "3"},
                     {"held_out", "9"},
                     {"held_out_bytes", "256"},
                     {"key_length", "1"},
                     {"label", "other"},
                     {"layout", "paired"},
                     {"least", "0.2"},
                     {"length", "13"},
                     {"mean_span", "2"},
                     {"metric", "exact_match"},
                     {"most", "0.4"},
                     {"noise", "0.3"},
                     {"order", "high_first"},
                     {"pairs", "3"},
                     {"points", "4"},
                     {"source", "other"},
                     {"special_tokens", "false"},
                     {"symbols", "9"},
                     {"target", "other"},
                     {"target_length", "2"},
                     {"test_length", "12"},
                     {"test_share", "0.2"},
                     {"text", "other"},
                     {"tokenizer", "characters"},
                     {"validation_share", "0.2"},
                     {"values", "9"},
                     {"vocabulary", "20"},
                     {"weight_variance", "2"}};
  values["data"] = Declares(kind, "held_out") ? "1.csv" : "1.txt";
  if (Declares(kind, "data")) values["length"] = "5";
  if (kind.name == "polynomial") values["target"] = "pairs";
  if (kind.name == "language_model") values["test_length"] = "65";
  if (kind.name == "classification") values["metric"] = "macro_f1";
  return values;
}

std::string FingerprintOf(const TaskKind& kind, const Settings& settings) {
  const auto architecture =
      kind.name == "masked_lm" ? Architecture::kEncoder : Architecture::kDecoder;
  return Fingerprint(
      *MakeTask(kind.name, absl::StrJoin(settings, ", ", absl::PairFormatter(": ")), architecture));
}

TEST(TaskOptionsTest, EveryOptionChangesWhatTheModelSees) {
  WriteData();
  ASSERT_GE(Registry<TaskKind>::All().size(), 16);
  for (const TaskKind& kind : Registry<TaskKind>::All()) {
    for (const OptionSpec& option : kind.options) {
      const std::string name(option.name);
      SCOPED_TRACE(absl::StrCat(kind.name, ".", name));
      Settings settings = BaseSettings(kind);
      if (name == "special_tokens") settings["tokenizer"] = "bytes";
      if (name == "text") settings["data"] = "{path: 0.csv, overlap: keep}";
      const std::string before = FingerprintOf(kind, settings);
      ASSERT_EQ(FingerprintOf(kind, settings), before);
      ASSERT_TRUE(OtherValues(kind).contains(name));
      settings[name] = OtherValues(kind)[name];
      EXPECT_NE(FingerprintOf(kind, settings), before);
    }
  }
}

TEST(TaskOptionsTest, ABatchDependsOnSeedAndStepAlone) {
  WriteData();
  for (const auto& [kind, options] : Settings{{"recall", ""},
                                              {"in_context_regression", ""},
                                              {"span_corruption", "data: 0.txt"},
                                              {"seq2seq", "data: 0.csv"}}) {
    const auto task = MakeTask(kind, options);
    const auto batch = [&task](int seed, int step) {
      const Sequences input = task->TrainingBatch(Random(seed), step, 8).input;
      return std::pair(input.tokens, input.vectors);
    };
    const auto first = batch(1, 5);
    EXPECT_NE(batch(1, 6), first) << kind;
    EXPECT_NE(batch(2, 5), first) << kind;
    EXPECT_EQ(batch(1, 5), first) << kind;
  }
}

}  // namespace
}  // namespace ablate
