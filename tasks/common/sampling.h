#ifndef TASKS_COMMON_SAMPLING_H_
#define TASKS_COMMON_SAMPLING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "base/random.h"
#include "tasks/common/tokens.h"

namespace ablate {

// `count` distinct numbers below `bound`, in random order.
Tokens DrawDistinct(Random& random, int64_t count, int64_t bound);

// The commonest of some `tokens`; the least of them in a tie.
int32_t CommonestToken(std::span<const int32_t> tokens);

}  // namespace ablate

#endif  // TASKS_COMMON_SAMPLING_H_
