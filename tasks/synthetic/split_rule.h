#ifndef TASKS_SYNTHETIC_SPLIT_RULE_H_
#define TASKS_SYNTHETIC_SPLIT_RULE_H_

#include <optional>
#include <span>
#include <string_view>

#include "base/random.h"
#include "harness/task/task.h"

namespace ablate {

// The held-out split that owns a generated prompt, or none if training does. A tenth of all
// prompts belongs to each held-out split, so no seed can ever train on one that is scored.
template <typename T>
std::optional<Split> OwningSplit(std::span<const T> prompt) {
  const std::string_view bytes(reinterpret_cast<const char*>(prompt.data()), prompt.size_bytes());
  const int64_t tenth = Random(0).Fork(bytes).Below(10);
  if (tenth > 1) return std::nullopt;
  return tenth == 0 ? Split::kTest : Split::kValidation;
}

}  // namespace ablate

#endif  // TASKS_SYNTHETIC_SPLIT_RULE_H_
