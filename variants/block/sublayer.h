#ifndef VARIANTS_BLOCK_SUBLAYER_H_
#define VARIANTS_BLOCK_SUBLAYER_H_

#include <string_view>

#include "harness/model/component.h"

namespace ablate {

// A mixer, cross-attention or feed-forward with the residual connection around it.
template <typename Inner>
class Sublayer {
 public:
  Sublayer() = default;
  Sublayer(const Site& block, std::string_view name)
      : residual_((block / name).Make<Residual>("residual")), inner_(block.Make<Inner>(name)) {}

  // An absent sublayer changes nothing.
  Tensor operator()(const Tensor& x, Context& context) const {
    if (!inner_) return x;
    return residual_(x, [&](const Tensor& input) { return inner_(input, context); }, context);
  }

 private:
  Part<Residual> residual_;
  Part<Inner> inner_;
};

}  // namespace ablate

#endif  // VARIANTS_BLOCK_SUBLAYER_H_
