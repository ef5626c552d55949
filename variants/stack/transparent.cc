// Transparent attention (Bapna et al. 2018). Decoder layer l attends to Σ_n softmax_n(w_l) · h_n,
// where h_0 is the encoder's input and h_n its layer n's output. Only the last h is normalised.
// Dropout acts on w, which is stored divided by √width, like other trained logits.

#include <cmath>
#include <vector>

#include "harness/model/component.h"
#include "variants/stack/blocks.h"
#include "variants/stack/stack_end.h"

namespace ablate {
namespace {

class Transparent final : public Stack {
 public:
  Transparent(const Site& site, const Options&)
      : end_(site), blocks_(site), scale_(site.TableScale()), dropout_(site / "encoder_mix") {
    if (site.config().architecture != Architecture::kEncoderDecoder) {
      site.NotApplicable("transparent attention joins an encoder to a decoder");
    }
    if (!site.causal()) return;
    const int64_t layers = blocks_.layers();
    logits_ = site.Declare("encoder_mix", {layers, layers + 1},
                           Init::Normal(1 / std::sqrt(layers + 1) / scale_));
  }

  StackResult Forward(const Tensor& x, Context& context) const override {
    std::vector<Tensor> layers = {x};
    for (int64_t layer = 0; layer < blocks_.layers(); ++layer) {
      context.layer = layer;
      if (logits_) context.memory.values = Memory(context);
      layers.push_back(blocks_(layer, layers.back(), context));
    }
    return {end_(layers.back(), context), layers};
  }

  bool DecodesStepwise() const override { return true; }

 private:
  // It is the same at every step of decoding.
  Tensor Memory(Context& context) const {
    Tensor fresh;
    Tensor& sum = context.decoding != nullptr ? context.decoding->Next() : fresh;
    if (sum) return sum;
    const StackResult& encoder = *context.encoder;
    const Tensor each_row = Full({encoder.states.values.dim(0), 1, 1}, scale_);
    const Tensor weights =
        Softmax(dropout_(Slice(logits_, 0, context.layer, 1) * each_row, context));
    const int64_t last = blocks_.layers();
    sum = encoder.states.values * Slice(weights, 2, last, 1);
    for (int64_t n = 0; n < last; ++n) sum = sum + encoder.layers[n] * Slice(weights, 2, n, 1);
    return sum;
  }

  StackEnd end_;
  Blocks blocks_;
  double scale_;
  Dropout dropout_;
  Parameter logits_;  // [decoder layer, encoder state]
};

const bool kRegistered = Register<Transparent>(
    {.name = "transparent",
     .summary = "Each decoder layer attends to its own mixture of the encoder's layers."});

}  // namespace
}  // namespace ablate
