#include "harness/ops/linear_attention.h"

#include "harness/kernels/linear_attention.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {

Tensor AttendLinearly(const Tensor& q, const Tensor& k, const Tensor& v) {
  if (IsRecording())
    return Record("gated_scan", [&] { return AttendLinearly(q, k, v); }, q, k, v, 1.0);
  CHECK_SHAPES(
      q.shape().rank() == 4 && k.shape() == q.shape() && v.shape() == q.shape().With(3, v.dim(3)),
      "linear attention of q ", q.shape(), ", k ", k.shape(), " and v ", v.shape());
  // The count of the recurrent form, which unlike the kernel's is the same on every machine.
  const Op op("linear_attention", 4.0 * q.size() * v.dim(3));
  const int64_t batch = q.dim(0);
  const int64_t length = q.dim(1);
  const int64_t heads = q.dim(2);
  const int64_t width = q.dim(3);
  const int64_t value_width = v.dim(3);
  const Tensor y = Tensor::Empty(v.shape());
  if (op.computes()) {
    kernels::LinearAttention({batch,
                              length,
                              heads,
                              width,
                              value_width,
                              false,
                              q.data(),
                              k.data(),
                              v.data(),
                              {y.data()}});
  }
  // Each gradient is the same sum, with the parts exchanged.
  return op.Result(y, {q, k, v}, [=](const float* dy) {
    kernels::LinearAttention({batch, length, heads, value_width, width, false, dy, v.data(),
                              k.data(), q.gradient().ForWriting()});
    kernels::LinearAttention({batch, length, heads, value_width, width, true, v.data(), dy,
                              q.data(), k.gradient().ForWriting()});
    kernels::LinearAttention({batch, length, heads, width, value_width, true, k.data(), q.data(),
                              dy, v.gradient().ForWriting()});
  });
}

}  // namespace ablate
