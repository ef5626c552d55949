// Mamba's layer (Gu and Dao 2023), which has no feed-forward: the mixer's gate does that work.

#include "harness/model/component.h"
#include "variants/block/sublayer.h"

namespace ablate {
namespace {

class MixerOnly final : public Block {
 public:
  MixerOnly(const Site& site, const Options&) : mixer_(site, "mixer") {
    if (site.reads_encoder()) cross_attention_ = {site, "cross_attention"};
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    return cross_attention_(mixer_(x, context), context);
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Sublayer<Mixer> mixer_;
  Sublayer<CrossAttention> cross_attention_;
};

const bool kRegistered = Register<MixerOnly>(
    {.name = "mixer_only", .summary = "The mixer, then cross-attention, and no feed-forward."});

}  // namespace
}  // namespace ablate
