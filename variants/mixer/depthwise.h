#ifndef VARIANTS_MIXER_DEPTHWISE_H_
#define VARIANTS_MIXER_DEPTHWISE_H_

#include <cstdint>

#include "harness/model/component.h"

// Convolutions along x [batch, length, width], with padding and the memory of decoding seen to. A
// causal one ends at the current position; any other is centred on it.
namespace ablate {

// What the new positions' taps read: tap r of position t is x[first + t + r].
struct Surroundings {
  Tensor x;
  int64_t first;
};
Surroundings Surround(const Tensor& x, int64_t taps, bool causal, Context& context);

// x of `places` positions earlier, and zeros before the start.
Tensor Delay(const Tensor& x, int64_t places, Context& context);

// weights [taps, width]
Tensor ConvolveDepthwise(const Tensor& x, const Tensor& weights, bool causal, Context& context);

// A Canon layer (Allen-Zhu 2025): x_t + Σ_{r = 0..3} w_r · x_{t - r}, channel by channel. It looks
// back in encoders too. A default one changes nothing.
class Canon {
 public:
  Canon() = default;
  Canon(const Site& site, int64_t width);

  Tensor operator()(const Tensor& x, Context& context) const;

 private:
  Parameter kernel_;  // [4, width], the oldest tap first
};

}  // namespace ablate

#endif  // VARIANTS_MIXER_DEPTHWISE_H_
