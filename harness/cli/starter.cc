#include "harness/cli/starter.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/files.h"
#include "base/json.h"
#include "base/names.h"
#include "base/regex/regex.h"
#include "harness/suite/suite.h"
#include "harness/trainer/builtin/task_cache.h"
#include "harness/trainer/trainer.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr uintmax_t kLeastCorpusBytes = 10'000;
constexpr size_t kMaxCorporaTried = 4;

constexpr std::string_view kIdeas = R"(variants:
  - swiglu  # `ablate list variants` names the others
  - name: my_activation
    model:
      activation: {kind: formula, forward: x * tanh(softplus(x))}
seeds: auto  # as many as settle each verdict
max_seeds: 8
)";

constexpr std::string_view kFirstIdea =
    R"(# proxy's tasks say whether a change is likely to hold at scale.
extends: proxy
variants:
  - name: my_activation
    model:
      activation: {kind: formula, forward: x * tanh(softplus(x))}
)";

// Files of the folder, and of its data/, whose paths match. The largest come first.
std::vector<std::string> FilesLike(std::string_view pattern, uintmax_t least_bytes = 0) {
  const Regex wanted(pattern);
  std::vector<std::pair<uintmax_t, std::string>> found;
  for (const char* folder : {".", "data"}) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string path = entry.path().lexically_normal();
      if (entry.is_regular_file(error) && entry.file_size(error) >= least_bytes &&
          wanted.IsIn(path))
        found.emplace_back(entry.file_size(error), path);
    }
  }
  std::ranges::sort(found, std::greater());
  std::vector<std::string> paths;
  paths.reserve(found.size());
  for (auto& [bytes, path] : found) paths.push_back(std::move(path));
  return paths;
}

// JSON's strings are YAML's too.
std::string Quoted(const std::string& text) { return Json(text).Compact(); }

absl::Status Loads(const std::string& text, const std::string& file) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Study> study, PlanStudy(ParseSuite(text, file)));
  return TaskCache(*study).Get(study->tasks.front()).status();
}

// The words before a printed held-out score, and the metric that they name: in f"val loss {x}",
// these are "val loss" and "loss". Any other score may be that of the training set.
std::optional<Regex::Match> PrintedScore(const std::string& code) {
  constexpr std::string_view kCall = R"((?i)\b(?:print\w*|info|write)\s*\(\s*.*?(?<![a-z_]))";
  constexpr std::string_view kMetric =
      R"([ _/:-](?:(?!train)[a-z :_/-]){0,24}?(bpb|loss|ppl|perplexity|error rate|error|accuracy|acc))";
  constexpr std::string_view kNumber = R"((?:[ :=]*(?:\{|%|["']\s*[,+])|["']\s*:))";
  for (const char* split : {"val|valid|validation|eval|dev|held[ _-]out", "test"}) {
    const auto found =
        Regex(absl::StrCat(kCall, "((?:", split, ")", kMetric, ")", kNumber)).FindAll(code);
    if (!found.empty()) return found.back();
  }
  return std::nullopt;
}

Starter ForTrainer(const std::string& script) {
  const std::string code = absl::StrReplaceAll(ReadFile(script).value_or(""),
                                               {{"\\n", " "}, {"\\r", " "}, {"\\t", " "}});
  Starter starter = {.found = script, .verb = "judge", .program = "python " + ShellWord(script)};
  std::string keys;
  const std::optional<Regex::Match> printed = PrintedScore(code);
  if (Regex(R"(ABLATE_METRICS|ablate\.log\b)").IsIn(code)) {
    keys = "    metric: loss  # as the script logs it\n";
  } else {
    const std::string label(printed ? (*printed)[1] : "val loss");
    const std::string metric =
        absl::StrReplaceAll(absl::AsciiStrToLower(printed ? (*printed)[2] : "loss"), {{" ", "_"}});
    keys = absl::StrCat(
        "    metric: ", metric, "\n    better: ", metric.starts_with("acc") ? "higher" : "lower",
        "\n    pattern: '\\b", label, "[\"\\s:=]+([0-9.]+)'  # the last match is the score\n");
    starter.notes.push_back(
        printed ? absl::StrCat("The score is the last number that it prints after '", label, "'.")
                : "No line of it seems to print a held-out score. Print `val loss 2.5`, or change "
                  "`pattern` "
                  "to what it prints.");
  }
  if (Regex(R"(["']--seed["'])").IsIn(code)) {
    starter.program += " --seed={seed}";
  } else if (!absl::StrContains(code, "ABLATE_SEED")) {
    keys += "    reseed: true  # varies the seed that the script has written in\n";
    if (!Regex(R"((?i:seed\w*)\s*\(|\b(Random|RandomState|default_rng)\(\w)").IsIn(code))
      starter.notes.emplace_back(
          "It seems to set no seed. Add a line such as torch.manual_seed(0).");
  }
  const std::vector<std::string> fixed = FilesLike(R"(^(prepare|evaluate|eval)\.py$)");
  starter.suite =
      absl::StrCat("protect: ", Json::ArrayOf(fixed).Compact(),
                   "  # files that no edit may change, such as the data and the scoring\n",
                   "tasks:\n  - name: main\n    kind: external\n", keys);
  starter.notes.emplace_back(
      "The first call measures the code as it stands. Then edit it, and call again.");
  return starter;
}

// Beside train.csv, files such as test.csv and dev.csv are its held-out splits.
std::string SplitsOf(const std::string& file) {
  const size_t at = file.rfind("train");
  std::string held_out;
  for (const auto& [split, words] :
       {std::pair("validation", "validation|valid|val|dev"), {"test", "test"}}) {
    if (at == std::string::npos) break;
    const auto found = FilesLike(absl::StrCat("^\\Q", file.substr(0, at), "\\E(", words, ")\\Q",
                                              file.substr(at + 5), "\\E$"));
    if (!found.empty()) absl::StrAppend(&held_out, ", ", split, ": ", Quoted(found.front()));
  }
  return absl::StrCat(held_out.empty() ? "path: " : "train: ", Quoted(file), held_out);
}

struct Corpus {
  std::string name;
  std::string task;  // as a line of `tasks`
};

std::vector<Corpus> Corpora() {
  std::vector<Corpus> corpora;
  for (const std::string& train : FilesLike(R"((^|/)train\.bin$)")) {
    const std::string test = absl::StrReplaceAll(train, {{"train.bin", "val.bin"}});
    std::error_code error;
    corpora.push_back(
        {train, absl::StrCat("{name: text, kind: language_model, tokenizer: tokens, data: {train: ",
                             train, fs::exists(test, error) ? ", test: " + test : "", "}}")});
  }
  std::vector<std::string> files = FilesLike(
      R"((?i)^(?!(.*/)?(\.|licen[cs]e|readme|requirements|cmakelists|results)|.*(?<![a-z])(test|val|valid|validation|dev)(?![a-z])).*\.(txt|jsonl|parquet|csv|tsv)(\.gz|\.zst)?$)",
      kLeastCorpusBytes);
  files.resize(std::min(files.size(), kMaxCorporaTried));
  for (const std::string& file : files) {
    const std::string data = absl::StrCat("data: {", SplitsOf(file), "}}");
    if (!absl::StrContainsIgnoreCase(file, ".txt"))
      corpora.push_back({file, "{name: labels, kind: classification, " + data});
    corpora.push_back({file, "{name: text, kind: language_model, " + data});
  }
  return corpora;
}

}  // namespace

Starter ChooseStarter(const std::string& file) {
  for (const char* pattern : {R"(^train\.py$)", R"(^(pre)?train[\w-]*\.py$)"}) {
    if (const auto scripts = FilesLike(pattern); !scripts.empty())
      return ForTrainer(scripts.front());
  }
  const Json config = Json::Parse(ReadFile("config.json").value_or("")).value_or(Json());
  const bool has_model = !config["model_type"].is_null();
  const auto suite_of = [](bool from_config, const std::string& task) {
    return absl::StrCat(
        absl::StrReplaceAll(kIdeas, {{"swiglu ", from_config ? "alibi " : "swiglu "}}), "model: {",
        from_config ? "from: config.json, " : "", "layers: 2, width: 64, heads: 4}\n",
        "training: {steps: 600, batch: 16}\ntasks:\n  - ", task, "\n");
  };
  Starter starter = {.found = "a first idea", .suite = std::string(kFirstIdea)};
  std::string task = "{name: text, kind: language_model, data: austen}";
  std::string corpus;
  for (const Corpus& candidate : Corpora()) {
    const absl::Status loaded = Loads(suite_of(false, candidate.task), file);
    if (loaded.ok()) {
      corpus = starter.found = candidate.name;
      task = candidate.task;
      starter.suite = suite_of(false, task);
      break;
    }
    if (!absl::StrContains(candidate.task, "classification"))
      starter.notes.push_back(absl::StrCat(candidate.name, " is left out: ", loaded.message()));
  }
  if (!has_model) return starter;
  if (const absl::Status loaded = Loads(suite_of(true, task), file); !loaded.ok()) {
    starter.notes.push_back(absl::StrCat("config.json is left out: ", loaded.message()));
    return starter;
  }
  starter.found =
      absl::StrCat("config.json's model, made small", corpus.empty() ? "" : ", on ", corpus);
  starter.suite = suite_of(true, task);
  return starter;
}

}  // namespace ablate
