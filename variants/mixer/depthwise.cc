#include "variants/mixer/depthwise.h"

#include "harness/ops/convolution.h"

namespace ablate {
namespace {

constexpr int64_t kCanonTaps = 4;

}  // namespace

Surroundings Surround(const Tensor& x, int64_t taps, bool causal, Context& context) {
  // Padding lies on the right, where only a centred kernel looks.
  if (!causal) return {x * context.Mask(x), -(taps / 2)};
  const int64_t behind = taps - 1;
  if (context.decoding == nullptr) return {x, -behind};
  Tensor& past = context.decoding->Next();
  const Tensor all = Concat(past, x, 1);
  past = Slice(all, 1, all.dim(1) - behind, behind);
  return {all, all.dim(1) - x.dim(1) - behind};
}

Tensor Delay(const Tensor& x, int64_t places, Context& context) {
  const Surroundings past = Surround(x, places + 1, /*causal=*/true, context);
  return Slice(past.x, 1, past.first, x.dim(1));
}

Tensor ConvolveDepthwise(const Tensor& x, const Tensor& weights, bool causal, Context& context) {
  const Surroundings around = Surround(x, weights.dim(0), causal, context);
  return Convolve(around.x, weights, around.first, x.dim(1));
}

Canon::Canon(const Site& site, int64_t width)
    : kernel_(site.Declare("kernel", {kCanonTaps, width}, Init::Uniform(0.5))) {}

Tensor Canon::operator()(const Tensor& x, Context& context) const {
  if (!kernel_) return x;
  const Tensor identity = Slice(Full({1, 1}, 1), 0, 1 - kCanonTaps, kCanonTaps);
  return ConvolveDepthwise(x, kernel_ + identity, /*causal=*/true, context);
}

}  // namespace ablate
