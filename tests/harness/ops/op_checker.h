#ifndef TESTS_HARNESS_OPS_OP_CHECKER_H_
#define TESTS_HARNESS_OPS_OP_CHECKER_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <vector>

#include "harness/tensor/tensor.h"

namespace ablate {

// An op's input in double precision.
struct Doubles {
  Shape shape;
  std::vector<double> values;

  // The last axes of `place` index the array, and an axis of size 1 repeats.
  double operator()(std::initializer_list<int64_t> place) const;
  double operator[](int64_t i) const { return values[i]; }
};

using Tensors = std::vector<Tensor>;
using Twins = std::vector<Doubles>;

struct OpCase {
  std::vector<Shape> inputs;  // filled with normal numbers
  std::function<Tensor(const Tensors&)> op;
  std::function<std::vector<double>(const Twins&)> twin;  // the formula, plainly; row-major
  double deviation = 1;
  bool positive = false;  // inputs become 0.5 + |x|
};

// Expects the op's values to match the twin's; its gradients to match the twin's finite
// differences, both when written over stale memory and when added to; and a shape-only pass to give
// the same shape and FLOPs.
void CheckOp(const OpCase& op_case);

// Constant ids, for use inside OpCase::op.
Indices MakeIndices(const Shape& shape, const std::vector<int32_t>& ids);

// formula(place) for each place of `shape`, in row-major order.
std::vector<double> Tabulate(const Shape& shape,
                             const std::function<double(const int64_t* place)>& formula);

}  // namespace ablate

#endif  // TESTS_HARNESS_OPS_OP_CHECKER_H_
