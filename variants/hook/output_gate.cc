// Gated attention (Qiu et al. 2025): each channel of the heads' output is multiplied by σ(W x).

#include "harness/model/component.h"

namespace ablate {
namespace {

class OutputGate final : public AttentionHook {
 public:
  OutputGate(const Site& site, const Options&)
      : gate_(site / "gate", site.dims.width, site.dims.heads * site.dims.head_width) {}

  Tensor Output(const Tensor& output, const AttentionInputs& in, Context&) const override {
    return output * Apply(Function::kSigmoid, gate_(in.x)).Reshaped(output.shape());
  }

 private:
  Linear gate_;
};

const bool kRegistered = Register<OutputGate>(
    {.name = "output_gate", .summary = "A sigmoid of the input gates the heads' output."});

}  // namespace
}  // namespace ablate
