#ifndef VARIANTS_BLOCK_SUBLAYER_H_
#define VARIANTS_BLOCK_SUBLAYER_H_

#include <string_view>

#include "harness/model/component.h"
#include "variants/mixer/depthwise.h"

namespace ablate {

// A mixer, cross-attention or feed-forward with the residual connection around it.
template <typename Inner>
class Sublayer {
 public:
  Sublayer() = default;
  Sublayer(const Site& block, std::string_view name, bool canon = false)
      : residual_(MakeResidual(block / name)),
        canon_(canon ? Canon(block / name / "input_canon", block.dims.width) : Canon()),
        inner_(block.Make<Inner>(name)) {}

  // An absent sublayer changes nothing.
  Tensor operator()(const Tensor& x, Context& context) const {
    if (!inner_) return x;
    const auto branch = [&](const Tensor& z) { return inner_(canon_(z, context), context); };
    return residual_(x, branch, context);
  }

 private:
  static Part<Residual> MakeResidual(Site site) {
    site.sublayer = Inner::kSlot;
    return site.Make<Residual>("residual");
  }

  Part<Residual> residual_;
  Canon canon_;
  Part<Inner> inner_;
};

// The mixer, cross-attention where there is an encoder to read, then the feed-forward.
class SequentialLayer : public Block {
 public:
  SequentialLayer(const Site& site, bool canon) : mixer_(site, "mixer", canon) {
    if (site.reads_encoder()) cross_attention_ = {site, "cross_attention"};
    feed_forward_ = {site, "feed_forward", canon};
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

}  // namespace ablate

#endif  // VARIANTS_BLOCK_SUBLAYER_H_
