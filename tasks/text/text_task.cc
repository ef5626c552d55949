#include "tasks/text/text_task.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/json.h"
#include "base/names.h"
#include "tasks/data/source.h"
#include "tasks/tokenizers/hugging_face.h"

namespace ablate {
namespace {

constexpr int64_t kMinTokensToRefuse = 200;  // fewer may be unknown by chance
constexpr int64_t kDefaultVocabulary = 2048;

absl::StatusOr<std::shared_ptr<const Tokenizer>> InheritTokenizer(const Options& options,
                                                                  const Task& pretraining,
                                                                  int32_t reserved) {
  const auto* text_task = static_cast<const TextTask*>(&pretraining);  // TokenizerKind has checked
  const Tokenizer& tokenizer = *text_task->tokenizer();
  if (options.Has("vocabulary")) {
    return options.Error("vocabulary",
                         "the task that this one starts from settles `vocabulary`; leave it out");
  }
  if (tokenizer.reserved() < reserved) {
    return options.values().Error(absl::StrCat("this task needs ", reserved,
                                               " special tokens, and the one it starts from has ",
                                               tokenizer.reserved()));
  }
  return text_task->tokenizer();
}

void ForEachBigram(std::span<const TokenExample> examples, int32_t reserved,
                   absl::FunctionRef<void(int32_t, int32_t)> visit) {
  const auto fold = [reserved](int32_t id) {
    return id >= kFirstMaskToken && id < reserved ? kEndToken : id;
  };
  for (const TokenExample& example : examples) {
    for (size_t i = 0; i < example.targets.size(); ++i) {
      if (example.targets[i] != kUnscored) visit(fold(example.input[i]), fold(example.targets[i]));
    }
  }
}

}  // namespace

TokenizerFiles TextTask::ExportTokenizer() const { return HuggingFaceFiles(*tokenizer_); }

absl::StatusOr<Prompt> TextTask::EncodePrompt(std::string_view text) const {
  Prompt prompt = {.input = {kSeparatorToken}};
  if (tokenizer_->reserved() > 0) prompt.end_token = kEndToken;
  if (tokenizer_->kind() == "tokens") {
    ABSL_ASSIGN_OR_RETURN(const Prompt ids, Task::EncodePrompt(text));
    for (const int32_t id : ids.input) prompt.source.push_back(id + tokenizer_->reserved());
    if (std::ranges::all_of(prompt.source, [&](int32_t id) { return id < tokenizer_->size(); }))
      return prompt;
    return absl::InvalidArgumentError(absl::StrCat("this task's token ids are below ",
                                                   tokenizer_->size() - tokenizer_->reserved()));
  }
  prompt.source = tokenizer_->Encode(text);
  prompt.unknown_tokens = std::ranges::count(prompt.source, tokenizer_->unknown());
  if (prompt.unknown_tokens == 0 || tokenizer_->reserved() > 0) return prompt;
  return absl::InvalidArgumentError("the prompt has characters that the training text lacks");
}

std::string TextTask::DecodeTokens(std::span<const int32_t> tokens) const {
  if (tokenizer_->kind() != "tokens") return tokenizer_->Decode(tokens);
  return absl::StrJoin(tokens, " ", [&](std::string* out, int32_t id) {
    absl::StrAppend(out,
                    id < tokenizer_->reserved() ? "?" : absl::StrCat(id - tokenizer_->reserved()));
  });
}

absl::Status TextTask::CheckUnknownTokens(int64_t unknown, int64_t all, std::string_view what,
                                          const Options& options) {
  if (unknown == 0) return absl::OkStatus();
  std::string note = absl::StrCat(unknown, " of ", all, " test ", what,
                                  " are outside the vocabulary and read as unknown");
  if (3 * unknown > all) {
    absl::StrAppend(&note,
                    ", so the score says little about the text; raise `vocabulary`, or use "
                    "`tokenizer: sentencepiece` or `bytes`");
  }
  if (all >= kMinTokensToRefuse && 10 * unknown > 9 * all) return options.Error("tokenizer", note);
  info_.notes.push_back(Note::Inform("unknown_tokens", std::move(note)));
  if (3 * unknown > all)
    info_.notes.back().severity = 2 * unknown > all ? Severity::kWithhold : Severity::kWarn;
  return absl::OkStatus();
}

std::vector<OptionSpec> TextOptions(std::vector<OptionSpec> own, std::string_view share,
                                    std::string_view tokenizer_doc) {
  std::vector<OptionSpec> options = DataOptions(share);
  options.push_back({"tokenizer", OptionType::kText, "", tokenizer_doc});
  options.push_back({"vocabulary", OptionType::kInt, "",
                     "The most token ids, 2048 unless given. Not for bytes.", 2, 1 << 20});
  options.insert(options.end(), own.begin(), own.end());
  return options;
}

absl::StatusOr<std::string> TokenizerKind(const Options& options, const TaskSetting& setting,
                                          std::string_view fallback) {
  const std::vector<std::string> kinds = absl::StrSplit(kTokenizerKinds, '|');
  std::string kind = options.Has("tokenizer") ? options.Text("tokenizer") : std::string(fallback);
  if (std::ranges::count(kinds, kind) == 0) {
    const std::string file = kind.ends_with(".json") ? kind : "tokenizer.json";
    return options.Error(
        "tokenizer",
        absl::StrCat(kind.find_first_of("./") == std::string::npos
                         ? UnknownName("tokenizer", kind, kinds) + "\nFor a tokenizer of your own,"
                         : "a tokenizer's file cannot be run here, but its ids can be read:",
                     " save the ids of your text in Python, and give ids.npy as `data` with "
                     "`tokenizer: tokens`:\n  import numpy, tokenizers\n  ids = "
                     "tokenizers.Tokenizer.from_file(",
                     Json(file).Compact(),
                     ").encode(open(\"corpus.txt\").read()).ids\n  numpy.save(\"ids.npy\", ids)"));
  }
  if (setting.pretraining == nullptr) return kind;
  const auto* text_task = dynamic_cast<const TextTask*>(setting.pretraining);
  if (text_task == nullptr) {
    return options.values().Error("a text task can only start from another text task");
  }
  const std::string& inherited = text_task->tokenizer()->kind();
  if (options.Has("tokenizer") && kind != inherited) {
    return options.Error("tokenizer", absl::StrCat("the task that this one starts from uses ",
                                                   inherited, "; leave `tokenizer` out"));
  }
  return inherited;
}

absl::StatusOr<std::shared_ptr<const Tokenizer>> ObtainTokenizer(const Options& options,
                                                                 const TaskSetting& setting,
                                                                 TokenizerSpec needs,
                                                                 std::string_view training_text,
                                                                 const std::string& cache_folder) {
  if (setting.pretraining != nullptr) {
    return InheritTokenizer(options, *setting.pretraining, needs.reserved);
  }
  if (needs.kind == "tokens") {
    return Tokenizer::ForIds(
        options.Has("vocabulary") ? options.Int("vocabulary") : needs.vocabulary, needs.reserved);
  }
  if (needs.reserved == 0 && needs.kind == "words") {
    return options.Error("tokenizer", "words need special_tokens, to stand for unknown words");
  }
  if (options.Has("vocabulary") &&
      (needs.kind == "bytes" || (needs.kind == "characters" && needs.reserved == 0))) {
    return options.Error("vocabulary", absl::StrCat("`vocabulary` has no effect here, as all ",
                                                    needs.kind, " get an id"));
  }
  needs.vocabulary = options.Has("vocabulary") ? options.Int("vocabulary") : kDefaultVocabulary;
  auto tokenizer = Tokenizer::Fit(needs, training_text, cache_folder);
  if (!tokenizer.ok()) return options.Error("vocabulary", tokenizer.status().message());
  return tokenizer;
}

double BigramLoss(std::span<const TokenExample> train, std::span<const TokenExample> test,
                  const Tokenizer& tokenizer) {
  absl::flat_hash_map<std::pair<int32_t, int32_t>, double> pairs;
  std::vector<double> as_context(tokenizer.size());
  std::vector<double> followers(tokenizer.size());
  std::vector<double> as_target(tokenizer.size(), 1);
  auto targets = static_cast<double>(tokenizer.size());
  ForEachBigram(train, tokenizer.reserved(), [&](int32_t context, int32_t target) {
    if (++pairs[{context, target}] == 1) ++followers[context];
    ++as_context[context];
    ++as_target[target];
    ++targets;
  });
  double loss = 0;
  double scored = 0;
  ForEachBigram(test, tokenizer.reserved(), [&](int32_t context, int32_t target) {
    const double trust = std::max(followers[context], 1.0);  // in the unigram, as a count
    loss -= std::log((pairs[{context, target}] + trust * as_target[target] / targets) /
                     (as_context[context] + trust));
    ++scored;
  });
  return loss / scored;
}

}  // namespace ablate
