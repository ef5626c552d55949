// norm(α x + branch(x)). In the first Transformer (Vaswani et al. 2017) α is 1. DeepNorm (Wang et
// al. 2022) raises α with depth, and its initialisation shrinks the value, output and feed-forward
// matrices by β. With L layers in each stack:
//
//                                α               β
//   a lone stack                 (2L)^(1/4)      (8L)^(-1/4)
//   an encoder before a decoder  0.81 L^(5/16)   0.87 L^(-5/16)
//   that decoder                 (3L)^(1/4)      (12L)^(-1/4)
//
// β multiplies the baseline's deviation, 1/√fan_in, where the paper has Glorot's.
//
// DeepNorm starts close to the identity, so a tied output first predicts each token to be its own
// successor. A short run barely recovers from that; `deepnorm+tied_inputs` unties the output.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

struct DeepScales {
  double alpha, beta;
};

DeepScales DeepScalesAt(const Site& site) {
  const double layers = site.config().layers;
  if (site.config().architecture == Architecture::kEncoderDecoder && !site.causal()) {
    const double growth = std::pow(layers, 5.0 / 16);
    return {0.81 * growth, 0.87 / growth};
  }
  const double sublayers = layers * (site.reads_encoder() ? 3 : 2);
  return {std::pow(sublayers, 0.25), std::pow(4 * sublayers, -0.25)};
}

class PostNorm final : public Residual {
 public:
  PostNorm(const Site& site, const Options& options)
      : alpha_(options.Bool("deep") ? DeepScalesAt(site).alpha : 1),
        norm_(site.Make<Norm>("norm")),
        dropout_(site) {
    site.LacksMupFormInDepth("post_norm");
  }

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    return norm_(x * alpha_ + dropout_(branch(x), context));
  }

 private:
  double alpha_;
  Part<Norm> norm_;
  Dropout dropout_;
};

class DeepNormInit final : public Initializer {
 public:
  DeepNormInit(const Site&, const Options&) {}

  Init ForMatrix(const Site& site, Role role, int64_t fan_in) const override {
    const bool shrinks = role == Role::kValue || role == Role::kMixerOut ||
                         role == Role::kFeedForwardIn || role == Role::kFeedForwardOut;
    return Init::Normal((shrinks ? DeepScalesAt(site).beta : 1) / std::sqrt(fan_in));
  }
};

const bool kRegistered =
    Register<PostNorm>({.name = "post_norm",
                        .summary = "The norm comes after each sum.",
                        .options = {{"deep", OptionType::kBool, "false",
                                     "Scale the stream up with depth, as DeepNorm does."}}}) &&
    Register<DeepNormInit>(
        {.name = "deepnorm",
         .summary = "As fan_in, but value, output and feed-forward matrices shrink with depth."});

}  // namespace
}  // namespace ablate
