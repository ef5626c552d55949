#ifndef HARNESS_CHECK_SAMPLE_H_
#define HARNESS_CHECK_SAMPLE_H_

#include <cstdint>

#include "base/random.h"
#include "harness/task/batch.h"

// The random batches on which a model is checked.
namespace ablate::check {

// Odd, and longer than a tile of attention.
inline constexpr int64_t kShortLength = 103;

// Two rows of odd lengths, up to `max_length` and the task's own limit. The input's second row is
// padded, and the source's first.
Batch DrawBatch(Architecture architecture, const TaskShape& task, int64_t max_length,
                Random random);

// Gives positions [begin, end) of one row other tokens or vectors.
void Redraw(const TaskShape& task, int64_t row, int64_t begin, int64_t end, Sequences& sequences);

// Gives one row other targets from position `begin` on. The same places stay scored.
void Retarget(const TaskShape& task, int64_t row, int64_t begin, Batch& batch);

// A batch of one row, without its padding.
Batch Trimmed(const TaskShape& task, Batch row);

}  // namespace ablate::check

#endif  // HARNESS_CHECK_SAMPLE_H_
