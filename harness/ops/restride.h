#ifndef HARNESS_OPS_RESTRIDE_H_
#define HARNESS_OPS_RESTRIDE_H_

#include <cstdint>
#include <vector>

#include "harness/tensor/tensor.h"

// Changes of layout that read a tensor with other steps between its places.
namespace ablate {

// Axis i of the result is axis order[i] of x.
Tensor Permute(const Tensor& x, const std::vector<int>& order);

// x, broadcast to `shape`.
Tensor Expand(const Tensor& x, const Shape& shape);

// `count` places along `axis`: first, first + step and so on. A negative step goes backwards.
Tensor Stride(const Tensor& x, int axis, int64_t first, int64_t step, int64_t count);

}  // namespace ablate

#endif  // HARNESS_OPS_RESTRIDE_H_
