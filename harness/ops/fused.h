#ifndef HARNESS_OPS_FUSED_H_
#define HARNESS_OPS_FUSED_H_

#include <array>
#include <optional>
#include <vector>

#include "harness/kernels/combine.h"
#include "harness/kernels/pointwise.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// One step of a fused op: `function` of an operand, or else scale · op(operands) + shift.
struct FusedStep {
  std::optional<Function> function;
  Operator op = Operator::kCopy;
  float scale = 1;
  float shift = 0;
  std::array<int, 3> operands = {-1, -1, -1};  // counting the inputs, then the steps
};

// The last of `steps` on `inputs`, which broadcast to `shape`. It works on blocks that stay in the
// cache and keeps only its inputs, from which the derivative computes each block again.
Tensor Fused(const Shape& shape, std::vector<Tensor> inputs, std::vector<FusedStep> steps);

}  // namespace ablate

#endif  // HARNESS_OPS_FUSED_H_
