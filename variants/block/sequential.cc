// The layer of Vaswani et al. (2017): the mixer, cross-attention where there is an encoder to read,
// then the feed-forward.

#include "harness/model/component.h"
#include "variants/block/sublayer.h"

namespace ablate {
namespace {

class Sequential final : public Block {
 public:
  Sequential(const Site& site, const Options&) : mixer_(site, "mixer") {
    if (site.reads_encoder()) cross_attention_ = {site, "cross_attention"};
    feed_forward_ = {site, "feed_forward"};
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    return feed_forward_(cross_attention_(mixer_(x, context), context), context);
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Sublayer<Mixer> mixer_;
  Sublayer<CrossAttention> cross_attention_;
  Sublayer<FeedForward> feed_forward_;
};

const bool kRegistered = Register<Sequential>(
    {.name = "sequential", .summary = "The mixer, then cross-attention, then the feed-forward."});

}  // namespace
}  // namespace ablate
