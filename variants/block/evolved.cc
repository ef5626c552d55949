// The Evolved Transformer (So et al. 2019). A cell spans two layers, of which the second is the
// ordinary one, as is a last layer without a partner. The first has two residual sublayers:
//   encoder  1. up(z) · σ(gate(z))
//            2. Sep₉(norm(act(Dense(z)) + act(Conv₃(z)))), of widths d/2 ← f and d/2
//   decoder  1. mixer(z), with twice the heads, + cross_attention(z)
//            2. Sep₇(norm(act(Sep₁₁(z)) + Sep₇(z))), of widths d ← f/2 and d/2
// d is the width and f is ffn_width. Sep is a depthwise convolution and then a projection. The
// narrower term of a sum is padded with zeros.
//
// As in Narang et al.'s code, the doubled heads keep their width, which brings the cell close to
// the parameters of two ordinary layers.

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"
#include "variants/block/sublayer.h"
#include "variants/mixer/depthwise.h"

namespace ablate {
namespace {

class Separable {
 public:
  Separable(const Site& site, int64_t taps, int64_t in, int64_t out, Role role)
      : causal_(site.causal()),
        kernel_(site.Declare("kernel", {taps, in}, Init::Normal(1 / std::sqrt(taps)))),
        projection_(site, in, out, role, /*bias=*/true) {}

  Tensor operator()(const Tensor& x, Context& context) const {
    return projection_(ConvolveDepthwise(x, kernel_, causal_, context));
  }

 private:
  bool causal_;
  Parameter kernel_;
  Linear projection_;
};

// What the two convolutional sublayers share: a wide and a narrow branch, joined.
class Junction {
 public:
  Junction(const Site& site, int64_t wide)
      : narrow_(std::max<int64_t>(1, site.dims.width / 2)),
        wide_(std::max(wide, narrow_)),
        activation_(site.WithWidth(wide_).Make<Activation>("activation")),
        norm_(site.WithWidth(wide_).Make<Norm>("norm")),
        dropout_(site) {}

  Tensor operator()(const Tensor& wide, const Tensor& narrow, const Context& context) const {
    const Tensor padded = Slice(narrow, 2, 0, wide_);
    return norm_(dropout_(activation_(wide) + padded, context));
  }

  int64_t narrow() const { return narrow_; }
  int64_t wide() const { return wide_; }

 private:
  int64_t narrow_, wide_;
  Part<Activation> activation_;
  Part<Norm> norm_;
  Dropout dropout_;
};

class EncoderOpening final : public Block {
 public:
  EncoderOpening(const Site& glu, const Site& convolution, int64_t width)
      : glu_residual_(glu.Make<Residual>("residual")),
        up_(glu / "up", width, width, Role::kMixerOut, /*bias=*/true),
        gate_(glu / "gate", width, width, Role::kOther, /*bias=*/true),
        residual_(convolution.Make<Residual>("residual")),
        join_(convolution, convolution.dims.ffn_width),
        wide_(convolution / "wide", width, join_.wide(), Role::kFeedForwardIn, /*bias=*/true),
        narrow_(convolution / "narrow", 3 * width, join_.narrow(), Role::kFeedForwardIn, true),
        activation_(
            (convolution / "narrow").WithWidth(join_.narrow()).Make<Activation>("activation")),
        out_(convolution / "out", 9, join_.wide(), join_.narrow(), Role::kFeedForwardOut) {}

  Tensor Forward(const Tensor& x, Context& context) const override {
    const auto glu = [&](const Tensor& z) {
      const Tensor gate = Apply(Function::kSigmoid, gate_(z));
      return up_(z) * gate;
    };
    const auto convolve = [&](const Tensor& z) {
      const Tensor narrow = activation_(narrow_(WithNeighbours(z * context.Mask(z))));
      return Slice(out_(join_(wide_(z), narrow, context), context), 2, 0, z.dim(2));
    };
    return residual_(glu_residual_(x, glu, context), convolve, context);
  }

 private:
  // [batch, length, 3 · width]: each position between the one before and the one after.
  static Tensor WithNeighbours(const Tensor& z) {
    const Tensor with_previous = Concat(Slice(z, 1, -1, z.dim(1)), z, 2);
    return Concat(with_previous, Slice(z, 1, 1, z.dim(1)), 2);
  }

  Part<Residual> glu_residual_;
  Linear up_, gate_;
  Part<Residual> residual_;
  Junction join_;
  Linear wide_, narrow_;
  Part<Activation> activation_;
  Separable out_;
};

class DecoderOpening final : public Block {
 public:
  DecoderOpening(const Site& site, const Site& convolution, int64_t width)
      : attention_residual_((site / "mixer").Make<Residual>("residual")),
        residual_(convolution.Make<Residual>("residual")),
        join_(convolution, site.dims.ffn_width / 2),
        wide_(convolution / "wide", 11, width, join_.wide(), Role::kFeedForwardIn),
        narrow_(convolution / "narrow", 7, width, join_.narrow(), Role::kFeedForwardIn),
        out_(convolution / "out", 7, join_.wide(), width, Role::kFeedForwardOut) {
    Dims doubled = site.dims;
    doubled.heads *= 2;
    mixer_ = site.WithDims(doubled).Make<Mixer>("mixer");
    if (site.reads_encoder()) cross_attention_ = site.Make<CrossAttention>("cross_attention");
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const auto attend = [&](const Tensor& z) {
      const Tensor own = mixer_(z, context);
      return cross_attention_ ? own + cross_attention_(z, context) : own;
    };
    const auto convolve = [&](const Tensor& z) {
      const Tensor wide = wide_(z, context);
      return out_(join_(wide, narrow_(z, context), context), context);
    };
    return residual_(attention_residual_(x, attend, context), convolve, context);
  }

 private:
  Part<Residual> attention_residual_, residual_;
  Part<Mixer> mixer_;
  Part<CrossAttention> cross_attention_;
  Junction join_;
  Separable wide_, narrow_, out_;
};

bool OpensCell(const ModelConfig& config, int64_t layer) {
  return layer % 2 == 0 && layer + 1 < config.layers;
}

bool LayersShareABlock(const Site& site) {
  const Choice& stack = site.config().components[static_cast<size_t>(Slot::kStack)];
  if (stack.kind != "plain") return stack.kind == "universal";
  const std::string& shared = stack.options.Text("shared");
  return shared == "both" || shared == (site.causal() ? "decoder" : "encoder");
}

// Refuses a rule whose component would be built nowhere.
void RefuseIdleRules(const Site& site) {
  const auto opens_cell = [&](int64_t layer) { return OpensCell(site.config(), layer); };
  for (const LayerChoice& rule : site.config().by_layer) {
    const bool lacking =
        rule.slot == Slot::kFeedForward || (rule.slot == Slot::kMixer && !site.causal());
    if (lacking && rule.side.value_or(site.side()) == site.side() &&
        std::ranges::count(rule.layers, site.layer()) > 0 &&
        std::ranges::all_of(rule.layers, opens_cell)) {
      site.NotApplicable(absl::StrCat(
          "layer ", site.layer() + 1, " opens an evolved cell, and has no ",
          kSlotNames[static_cast<size_t>(rule.slot)], " to make '", rule.choice.kind, "'"));
    }
  }
}

class Evolved final : public Block {
 public:
  Evolved(const Site& site, const Options&) {
    if (site.config().layers == 1 || LayersShareABlock(site)) {
      site.NotApplicable("an evolved cell needs two layers, each with its own block");
    }
    if (!OpensCell(site.config(), site.layer())) {
      layer_ = std::make_unique<SequentialLayer>(site, /*canon=*/false);
      return;
    }
    RefuseIdleRules(site);
    const Site convolution = site / "convolution";
    if (site.causal()) {
      layer_ = std::make_unique<DecoderOpening>(site, convolution, site.dims.width);
    } else {
      layer_ = std::make_unique<EncoderOpening>(site / "glu", convolution, site.dims.width);
    }
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    return layer_->Forward(x, context);
  }

  bool DecodesStepwise() const override { return true; }

 private:
  std::unique_ptr<const Block> layer_;
};

const bool kRegistered = Register<Evolved>(
    {.name = "evolved",
     .summary = "Cells of two layers, found by search, that add gates and wide convolutions."});

}  // namespace
}  // namespace ablate
