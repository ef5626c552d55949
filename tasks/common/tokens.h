#ifndef TASKS_COMMON_TOKENS_H_
#define TASKS_COMMON_TOKENS_H_

#include <cstdint>
#include <vector>

namespace ablate {

using Tokens = std::vector<int32_t>;

// The special tokens of text tasks. Synthetic tasks share the separator.
inline constexpr int32_t kEndToken = 0;
inline constexpr int32_t kSeparatorToken = 1;
inline constexpr int32_t kUnknownToken = 2;
inline constexpr int32_t kFirstMaskToken = 3;  // span corruption reserves one for each span

}  // namespace ablate

#endif  // TASKS_COMMON_TOKENS_H_
