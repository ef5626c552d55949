#include "harness/tensor/pass.h"

#include "absl/log/check.h"
#include "harness/kernels/platform.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

thread_local Pass* current = nullptr;

}  // namespace

Pass::Pass(Arena& arena, const PassOptions& options)
    : arena_(arena), options_(options), outer_(std::exchange(current, this)) {
  PrepareThread();
}

Pass::~Pass() { current = outer_; }

Pass& Pass::Current() {
  CHECK(current != nullptr) << "tensors exist only inside a Pass, so not in a constructor";
  return *current;
}

void Pass::Backward(const Tensor& objective, size_t tape_length) {
  CHECK(options_.differentiate && objective.size() == 1) << "backward of " << objective.shape();
  if (float* seed = objective.gradient().ForAdding()) *seed += 1;
  for (; tape_.size() > tape_length; tape_.pop_back()) {
    Entry& entry = tape_.back();
    if (!entry.output.written()) continue;
    const ProfileZone zone(entry.component);
    const Op op(entry.op);
    for (const Gradient& input : entry.inputs) input.ForWriting();
    if (op.computes()) entry.derivative(entry.output.data());
  }
}

}  // namespace ablate
