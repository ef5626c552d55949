#ifndef HARNESS_OPS_LAYOUT_H_
#define HARNESS_OPS_LAYOUT_H_

#include <cstdint>

#include "harness/tensor/tensor.h"

namespace ablate {

Tensor SwapAxes(const Tensor& x, int first, int second);

// Places [begin, begin + count) along `axis`. Those outside x read zero, so this also pads.
Tensor Slice(const Tensor& x, int axis, int64_t begin, int64_t count);

// `b` after `a` along `axis`; just `b` if `a` is absent.
Tensor Concat(const Tensor& a, const Tensor& b, int axis);

// x [batch, length, ...], with its last position repeated if it has fewer than `length`.
Tensor Lengthen(const Tensor& x, int64_t length);

// [..., heads · width] as [..., heads, width], and back. Neither copies.
Tensor SplitHeads(const Tensor& x, int64_t heads);
Tensor MergeHeads(const Tensor& x);

}  // namespace ablate

#endif  // HARNESS_OPS_LAYOUT_H_
