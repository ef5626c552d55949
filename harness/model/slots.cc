#include "harness/model/slots.h"

#include "harness/ops/arithmetic.h"
#include "harness/ops/indexing.h"
#include "harness/ops/softmax.h"
#include "harness/tensor/graph.h"

namespace ablate {

Losses Output::Loss(const Tensor& h, const Indices& targets) const {
  return CrossEntropy(Scores(h), targets);
}

Losses CrossEntropy(const Tensor& scores, const Indices& targets, double z_loss) {
  if (IsRecording()) {
    const Tensor loss = Record(
        "cross_entropy", [&] { return CrossEntropy(scores, targets).task; }, scores, targets);
    if (z_loss == 0) return {loss};
    const Tensor log_total = loss + Pick(scores, targets);
    return {loss, log_total * log_total * z_loss};
  }
  // In this order the dense gradient is written first and the sparse one added, with no zeroing.
  const Tensor picked = Pick(scores, targets);
  const Tensor log_total = LogSumExp(scores);
  return {log_total - picked, z_loss > 0 ? log_total * log_total * z_loss : Tensor()};
}

}  // namespace ablate
