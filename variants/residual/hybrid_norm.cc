// HybridNorm (Zhuo et al. 2025): x + mixer(x), whose queries, keys and values a hook normalises;
// then h + feed_forward(h) for h = norm(x). The paper has no cross-attention, which here is
// pre-norm.

#include "harness/model/component.h"

namespace ablate {
namespace {

class HybridNorm final : public Residual {
 public:
  HybridNorm(const Site& site, const Options&)
      : norms_stream_(site.sublayer == Slot::kFeedForward), dropout_(site) {
    site.LacksMupFormInDepth("hybrid_norm");
    if (site.sublayer != Slot::kMixer) norm_ = site.Make<Norm>("norm");
  }

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    const Tensor h = norm_ ? norm_(x) : x;
    return (norms_stream_ ? h : x) + dropout_(branch(h), context);
  }

 private:
  bool norms_stream_;
  Part<Norm> norm_;
  Dropout dropout_;
};

const bool kRegistered = Register<HybridNorm>(
    {.name = "hybrid_norm",
     .summary = "The stream is normalised before each feed-forward, and nowhere else."});

}  // namespace
}  // namespace ablate
