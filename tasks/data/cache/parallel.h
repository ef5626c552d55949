#ifndef TASKS_DATA_CACHE_PARALLEL_H_
#define TASKS_DATA_CACHE_PARALLEL_H_

#include <cstddef>

#include "absl/functional/function_ref.h"

namespace ablate {

// Calls `work` once with each number below `count`, on up to eight threads, of which this is one.
void ParallelFor(size_t count, absl::FunctionRef<void(size_t)> work);

}  // namespace ablate

#endif  // TASKS_DATA_CACHE_PARALLEL_H_
