#include "harness/task/task.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace ablate {

absl::StatusOr<Prompt> Task::EncodePrompt(std::string_view text) const {
  Prompt prompt;
  for (const std::string_view word :
       absl::StrSplit(text, absl::ByAnyChar(" ,\t\r\n[]"), absl::SkipEmpty())) {
    int32_t& id = prompt.input.emplace_back();
    if (!absl::SimpleAtoi(word, &id) || id < 0 || id >= info().shape.vocabulary) {
      return absl::InvalidArgumentError(
          absl::StrCat("this task has no text, so a prompt is token ids below ",
                       info().shape.vocabulary, " with spaces between, and not '", word, "'"));
    }
  }
  return prompt;
}

std::string Task::DecodeTokens(std::span<const int32_t> tokens) const {
  return absl::StrJoin(tokens, " ");
}

}  // namespace ablate
