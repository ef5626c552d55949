#include "harness/ops/gated_scan.h"

#include "harness/kernels/gated_scan.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

void CheckShapes(const GatedScanInputs& in, const ScanOrder& order) {
  const Shape& q = in.q.shape();
  const Shape& k = in.k.shape();
  const Shape& v = in.v.shape();
  CHECK_SHAPES(q.rank() == 4 && k.rank() == 4 && v.rank() == 4 && q.size() > 0 && v.size() > 0 &&
                   k == q.With(1, k[1]) && k[1] % q[1] == 0 && v[0] == k[0] && v[1] == k[1] &&
                   v[2] % k[2] == 0,
               "a gated scan of q ", q, ", k ", k, " and v ", v);
  const Shape by_channel = q.With(2, v[2]);
  CHECK_SHAPES(!in.log_decay || in.log_decay.shape() == by_channel ||
                   in.log_decay.shape() == by_channel.With(3, 1),
               "a gated scan of q ", q, " and v ", v, " with decays ", in.log_decay.shape());
  CHECK_SHAPES(!in.beta || in.beta.shape() == Shape({v[0], v[1], v[2]}), "a gated scan of v ", v,
               " with beta ", in.beta.shape());
  CHECK_SHAPES(!order.lengths || order.lengths.size() == q[0], "a gated scan of q ", q,
               " with lengths ", order.lengths.shape());
}

// A step reads the state and writes to it, and meets the steps of its chunk up to itself. The delta
// rule reads twice.
double Flops(const kernels::GatedScanProblem& p) {
  const auto triangle = [](int64_t n) { return n * (n + 1) / 2; };
  const int64_t steps = p.span.length * p.steps;
  const int64_t pairs = steps / kernels::kScanChunk * triangle(kernels::kScanChunk) +
                        triangle(steps % kernels::kScanChunk);
  const double readings = p.erases ? 2 : 1;
  return 2.0 * p.batch * p.heads *
         ((readings + 1) * steps * p.key_width * p.value_width +
          readings * pairs * (p.key_width + p.value_width));
}

}  // namespace

Tensor GatedScan(const GatedScanInputs& in, const ScanOrder& order) {
  if (IsRecording()) {
    return Record(
        "gated_scan", [&] { return GatedScan(in, order); }, in.q, in.k, in.v, in.scale,
        in.log_decay, in.beta, order.ReversedLengths());
  }
  CheckShapes(in, order);
  const kernels::GatedScanProblem problem = {.batch = in.q.dim(0),
                                             .steps = in.k.dim(1) / in.q.dim(1),
                                             .key_heads = in.q.dim(2),
                                             .heads = in.v.dim(2),
                                             .key_width = in.q.dim(3),
                                             .value_width = in.v.dim(3),
                                             .decay_width = in.log_decay ? in.log_decay.dim(3) : 0,
                                             .erases = static_cast<bool>(in.beta),
                                             .span = order.Span(in.q.dim(1)),
                                             .scale = static_cast<float>(in.scale),
                                             .q = in.q.data(),
                                             .k = in.k.data(),
                                             .v = in.v.data(),
                                             .log_decay = in.log_decay.data(),
                                             .beta = in.beta.data()};
  const Op op("gated_scan", Flops(problem));
  const Tensor y = Tensor::Empty(in.v.shape().With(1, in.q.dim(1)));
  Tensor initial_state;
  if (order.state != nullptr) {
    const Shape shape = {problem.batch, problem.heads, problem.key_width, problem.value_width};
    initial_state = *order.state;
    CHECK_SHAPES(!initial_state || initial_state.shape() == shape, "a gated scan's state is ",
                 initial_state.shape(), ", not ", shape);
    *order.state = Tensor::Empty(shape);
  }
  Tensor records;
  if (op.Differentiates({in.q, in.k, in.v, in.log_decay, in.beta})) {
    records =
        Tensor::Empty({problem.batch, problem.heads, problem.chunks(), problem.record_size()});
  }
  if (op.computes()) {
    kernels::GatedScan(problem, initial_state.data(),
                       order.state != nullptr ? order.state->data() : nullptr, records.data(),
                       y.data());
  }
  return op.Result(
      y, {in.q, in.k, in.v, in.log_decay, in.beta},
      [problem, in, records, lengths = order.lengths,
       has_initial_state = static_cast<bool>(initial_state)](const float* dy) {
        kernels::GatedScanBackward(
            problem, has_initial_state, records.data(), dy,
            {in.q.gradient().ForAdding(), in.k.gradient().ForAdding(), in.v.gradient().ForAdding(),
             in.log_decay.gradient().ForAdding(), in.beta.gradient().ForAdding()});
      });
}

}  // namespace ablate
