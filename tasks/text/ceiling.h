#ifndef TASKS_TEXT_CEILING_H_
#define TASKS_TEXT_CEILING_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/note.h"
#include "tasks/metrics/text_metrics.h"
#include "tasks/tokenizers/tokenizer.h"

namespace ablate {

struct LowCeiling {
  std::string_view option;  // that is most to blame
  std::string message;
  Severity severity = Severity::kInform;
  bool is_hopeless = false;  // whether no model could score much above 0
};

// The ceiling is the score of a model that writes a reference of each text, as far as the tokenizer
// and `target_length` let it. Absent if that is nearly perfect.
std::optional<LowCeiling> FindLowCeiling(std::span<const JudgedText> texts, std::string_view metric,
                                         Script script, const Tokenizer& tokenizer,
                                         int64_t target_length);

}  // namespace ablate

#endif  // TASKS_TEXT_CEILING_H_
