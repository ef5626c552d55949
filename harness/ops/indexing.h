#ifndef HARNESS_OPS_INDEXING_H_
#define HARNESS_OPS_INDEXING_H_

#include <cstdint>

#include "harness/tensor/tensor.h"

namespace ablate {

// table [rows, width], ids [...] → [..., width]. A negative id reads zeros.
Tensor GatherRows(const Tensor& table, const Indices& ids);

// x [..., width], ids [..., count] → [..., count], from each row's own columns. A negative id
// reads zero.
Tensor Pick(const Tensor& x, const Indices& ids);

// x [..., width] → [...]: the first column that holds each row's greatest value.
Indices ArgMax(const Tensor& x);

// lengths [batch] → [batch, count, 1]: 1 where position offset + t is within the row's length.
Tensor LengthMask(const Indices& lengths, int64_t offset, int64_t count);

}  // namespace ablate

#endif  // HARNESS_OPS_INDEXING_H_
