#include "harness/ops/selective_scan.h"

#include <algorithm>
#include <span>

#include "harness/kernels/selective_scan.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {

Tensor SelectiveScan(const SelectiveScanInputs& in, const ScanOrder& order) {
  if (IsRecording()) {
    return Record(
        "selective_scan", [&] { return SelectiveScan(in, order); }, in.u, in.delta, in.a, in.b,
        in.c, order.ReversedLengths());
  }
  const Shape& u = in.u.shape();
  CHECK_SHAPES(u.rank() == 3 && in.delta.shape() == u && in.a.shape().rank() == 2 &&
                   in.a.dim(1) == u[2] && in.b.shape() == u.With(2, in.a.dim(0)) &&
                   in.c.shape() == in.b.shape() && (!order.lengths || order.lengths.size() == u[0]),
               "a selective scan of u ", u, ", delta ", in.delta.shape(), ", a ", in.a.shape(),
               ", b ", in.b.shape(), " and c ", in.c.shape());
  const kernels::SelectiveScanProblem problem = {.batch = u[0],
                                                 .channels = u[2],
                                                 .states = in.a.dim(0),
                                                 .span = order.Span(u[1]),
                                                 .u = in.u.data(),
                                                 .delta = in.delta.data(),
                                                 .a = in.a.data(),
                                                 .b = in.b.data(),
                                                 .c = in.c.data()};
  // One multiply-add writes each state, and one reads it.
  const Op op("selective_scan", 4.0 * u.size() * problem.states);
  const Shape shape = {problem.batch, problem.states, problem.channels};
  const Tensor initial_state = order.state != nullptr ? *order.state : Tensor();
  CHECK_SHAPES(!initial_state || initial_state.shape() == shape, "a selective scan's state is ",
               initial_state.shape(), ", not ", shape);
  const Tensor state = Tensor::Filled(shape, [&](std::span<float> values) {
    if (initial_state) {
      std::ranges::copy(initial_state.values(), values.begin());
    } else {
      std::ranges::fill(values, 0.0F);
    }
  });
  const Tensor y = Tensor::Empty(u);
  Tensor checkpoints;
  if (op.Differentiates({in.u, in.delta, in.a, in.b, in.c})) {
    checkpoints =
        Tensor::Empty({problem.batch, problem.chunks(), problem.states, problem.channels});
  }
  if (op.computes()) kernels::SelectiveScan(problem, state.data(), checkpoints.data(), y.data());
  if (order.state != nullptr) *order.state = state;
  return op.Result(y, {in.u, in.delta, in.a, in.b, in.c},
                   [problem, in, checkpoints, lengths = order.lengths](const float* dy) {
                     kernels::SelectiveScanBackward(
                         problem, checkpoints.data(), dy,
                         {in.u.gradient().ForAdding(), in.delta.gradient().ForAdding(),
                          in.a.gradient().ForAdding(), in.b.gradient().ForAdding(),
                          in.c.gradient().ForAdding()});
                   });
}

}  // namespace ablate
