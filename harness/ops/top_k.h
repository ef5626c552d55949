#ifndef HARNESS_OPS_TOP_K_H_
#define HARNESS_OPS_TOP_K_H_

#include <cstdint>

#include "harness/tensor/tensor.h"

// Choosing the few best of many, and reading only those.
namespace ablate {

// x [..., width] → [..., k]: the columns of each row's greatest values, best first. Of equal values
// the earlier wins.
Indices TopK(const Tensor& x, int64_t k);

struct BestPairs {
  Indices pairs;  // [..., k]: a · width + b
  Tensor sums;    // [..., k]
};

// x [..., 2, width]: the k greatest of the width² sums x[0, a] + x[1, b], best first, in time
// linear in the width. k is at most the width.
BestPairs TopPairs(const Tensor& x, int64_t k);

// table [rows, width]; ids and weights [..., count] → [..., width]: Σ weight · table[id]. A
// negative id adds nothing.
Tensor WeightedRows(const Tensor& table, const Indices& ids, const Tensor& weights);

}  // namespace ablate

#endif  // HARNESS_OPS_TOP_K_H_
