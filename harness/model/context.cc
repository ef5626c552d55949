#include "harness/model/context.h"

#include "harness/ops/indexing.h"

namespace ablate {

Tensor Context::Mask(const Tensor& x) const { return LengthMask(lengths, offset, x.dim(1)); }

}  // namespace ablate
