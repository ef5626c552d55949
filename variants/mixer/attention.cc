// Multi-head attention (Vaswani et al. 2017): out(softmax(q kᵀ / √head_width) v), over the stack's
// own sequence or over the encoder's. Its options combine, and act in this order:
//   kv_heads        head h of H reads key and value head ⌊h · kv_heads / H⌋ (Ainslie et al. 2023)
//   canon           a Canon layer on each of q, k and v (Allen-Zhu 2025)
//   qk_norm         RMSNorm on each head's q and k, before any rotation (Dehghani et al. 2023)
//   value_residual  v becomes its mean with the first such layer's (Zhou et al. 2024)
//   (hooks)         self-attention's hooks on queries, keys, values and scores, and last the output
//   unit_qk         after any rotation, q and k get length 1 and one trained scale for each
//   channel,
//                   and scores are multiplied by √head_width, not divided (Loshchilov et al. 2024)
//   talking_heads   heads are mixed before the softmax, and again after it (Shazeer et al. 2020);
//                   unlike the paper's, both matrices start as the identity
//   soft_cap        a score s becomes cap · tanh(s / cap), before bias and mask (Gemma Team 2024)
//   window          only keys fewer than this many positions away are seen (Beltagy et al. 2020)

#include <algorithm>
#include <cmath>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"
#include "variants/mixer/attention_core.h"
#include "variants/mixer/branching.h"
#include "variants/mixer/depthwise.h"

namespace ablate {
namespace {

constexpr int64_t kWidestSharedWindow = 128;

// An option that is a count or, below 1, a share of something.
bool IsShare(const Site& site, const Options& options, std::string_view name) {
  const double value = options.Real(name);
  if (value == 0 || (value > 1 && value != std::floor(value))) {
    site.Reject(absl::StrCat("attention's ", name, " must be a count, or a share between 0 and 1"));
  }
  return value < 1;
}

int64_t KeyHeads(const Site& site, const Options& options) {
  const int64_t heads = site.dims.heads;
  if (!options.Has("kv_heads")) return heads;
  if (IsShare(site, options, "kv_heads")) {
    int64_t count = std::max(1L, std::lround(heads * options.Real("kv_heads")));
    while (heads % count != 0) --count;
    return count;
  }
  const int64_t count = std::lround(options.Real("kv_heads"));
  if (heads % count != 0) {
    site.Reject(absl::StrCat("attention's ", count, " kv_heads must divide its ", heads, " heads"));
  }
  return count;
}

int64_t Window(const Site& site, const Options& options) {
  if (!options.Has("window") || options.Real("window") == 0) return 0;
  const double window = options.Real("window");
  if (!IsShare(site, options, "window")) return std::lround(window);
  return std::clamp<int64_t>(std::lround(window * site.task().max_length), 2, kWidestSharedWindow);
}

// Queries, keys or values: [batch, length, width] → [batch, length, heads, head_width].
class Projection {
 public:
  struct Extras {
    bool bias, canon, norm;
    double epsilon;
  };

  Projection() = default;
  Projection(const Site& site, Role role, int64_t heads, Extras extras)
      : heads_(heads),
        epsilon_(extras.epsilon),
        linear_(site, site.dims.width, heads * site.dims.head_width, role, extras.bias) {
    if (extras.canon) canon_ = Canon(site / "canon", heads * site.dims.head_width);
    if (extras.norm) gain_ = site.Declare("gain", {site.dims.head_width}, Init::Constant(1));
  }

  Tensor operator()(const Tensor& x, Context& context) const {
    const Tensor y = SplitHeads(canon_(linear_(x), context), heads_);
    return gain_ ? RmsNormalize(y, gain_, epsilon_) : y;
  }

 private:
  int64_t heads_ = 0;
  double epsilon_ = 0;
  Linear linear_;
  Canon canon_;
  Parameter gain_;
};

// (identity + mixing) · x, along the heads of x [batch, heads, queries, keys].
Tensor MixHeads(const Tensor& mixing, const Tensor& x) {
  const int64_t heads = x.dim(1);
  std::vector<double> entries(heads * heads);
  for (int64_t i = 0; i < heads; ++i) entries[i * (heads + 1)] = 1;
  const Tensor identity = Constant("identity", {heads, heads}, entries);
  return BatchMatMul(identity + mixing, MergeHeads(x)).Reshaped(x.shape());
}

template <typename Interface>
class Attention final : public Interface, public Branching {
 public:
  Attention(const Site& site, const Options& options)
      : value_residual_(!kCross && options.Bool("value_residual")),
        core_(site, {.cross = kCross,
                     .scale = options.Has("scale") ? options.Real("scale")
                                                   : site.ScoreScale(site.dims.head_width),
                     .window = kCross ? 0 : Window(site, options),
                     .soft_cap = options.Real("soft_cap"),
                     .rotates = kCross || !options.Bool("unit_qk")}) {
    const auto [width, heads, head_width, ffn_width] = site.dims;
    const int64_t key_heads = KeyHeads(site, options);
    const bool bias = options.Bool("bias");
    const bool canon = !kCross && options.Bool("canon");
    const bool norm = options.Bool("qk_norm");
    const double epsilon = options.Real("norm_epsilon");
    query_ = Projection(site / "query", Role::kQuery, heads, {bias, canon, norm, epsilon});
    key_ = Projection(site / "key", Role::kKey, key_heads, {bias, canon, norm, epsilon});
    value_ = Projection(site / "value", Role::kValue, key_heads, {bias, canon, false});
    out_ = Linear(site / "out", heads * head_width, width, Role::kMixerOut).weight();
    if (bias && options.Bool("out_bias")) {
      out_bias_ = (site / "out").Declare("bias", {width}, Init::Constant(0));
    }
    if (!kCross) hooks_ = AttentionHooks(site, key_heads);
    if (!kCross && options.Bool("unit_qk")) {
      unit_factor_ = site.TableScale();
      unit_scale_ = site.Declare("unit_scale", {heads, head_width},
                                 Init::Constant(1 / unit_factor_).As(ParameterRole::kGain));
    }
    if (options.Bool("talking_heads")) {
      score_mixing_ = site.Declare("score_mixing", {heads, heads}, Init::Constant(0));
      weight_mixing_ = site.Declare("weight_mixing", {heads, heads}, Init::Constant(0));
    }
    if (value_residual_ && site.config().layers == 1) {
      site.NotApplicable("a value residual needs a second layer");
    }
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    return MatMul(MergeHeads(Heads(x, context)), out_, out_bias_);
  }

  std::vector<Tensor> Branches(const Tensor& x, Context& context) const override {
    const Tensor heads = Heads(x, context);
    const int64_t width = heads.dim(3);
    const Tensor bias = out_bias_ ? out_bias_ * (1.0 / heads.dim(2)) : Tensor();
    std::vector<Tensor> branches(heads.dim(2));
    for (int64_t head = 0; head < heads.dim(2); ++head) {
      const Tensor rows = Slice(out_, 0, head * width, width);
      branches[head] = MatMul(MergeHeads(Slice(heads, 2, head, 1)), rows, bias);
    }
    return branches;
  }

  bool DecodesStepwise() const override { return true; }

 private:
  static constexpr bool kCross = std::is_same_v<Interface, CrossAttention>;

  // [batch, length, heads, head_width]
  Tensor Heads(const Tensor& x, Context& context) const {
    const Tensor q = query_(x, context);
    const Tensor k = Project(key_, x, context);
    const Tensor v = WithFirstValues(Project(value_, x, context), context);
    const AttentionInputs in = hooks_.Inputs({x, q, k, v}, context);
    return hooks_.Output(Read(in, context), in, context);
  }

  Tensor Read(const AttentionInputs& in, Context& context) const {
    const ScoreChanges changes = hooks_.Scores(in, context);
    const auto [q, k] = unit_scale_ ? OnSphere(in, context) : std::pair(in.q, in.k);
    if (!score_mixing_) return core_(q, k, in.v, context, changes);
    const Tensor scores = MixHeads(score_mixing_, core_.Scores(q, k, context, changes));
    return core_.Combine(MixHeads(weight_mixing_, core_.Weights(scores, context, changes)), in.v,
                         context);
  }

  // Each norm gives a length of √head_width, which turns the usual scale of the scores into nGPT's.
  // The queries take the keys' scale too, so that heads may share their keys.
  std::pair<Tensor, Tensor> OnSphere(const AttentionInputs& in, const Context& context) const {
    const auto normed = [&](const Tensor& x) {
      return RmsNormalize(core_.position().Rotate(x, context), {}, 1e-12);
    };
    const Tensor scale = unit_scale_ * unit_factor_;
    const Tensor q = normed(in.q) * (scale * scale);
    return {q, normed(in.k)};
  }

  // Keys or values. The memory's are the same at every step of decoding.
  Tensor Project(const Projection& projection, const Tensor& x, Context& context) const {
    if (!kCross) return projection(x, context);
    Tensor fresh;
    Tensor& kept = context.decoding != nullptr ? context.decoding->Next() : fresh;
    if (!kept) kept = projection(context.memory.values, context);
    return kept;
  }

  // A layer with fewer heads than the first reads its leading ones.
  Tensor WithFirstValues(const Tensor& v, Context& context) const {
    if (!value_residual_) return v;
    const auto [first, is_first] = context.carried.try_emplace("first values", v);
    return is_first ? v : (v + Slice(first->second, 2, 0, v.dim(2))) * 0.5;
  }

  bool value_residual_;
  AttentionCore core_;
  AttentionHooks hooks_;
  Projection query_, key_, value_;
  Parameter out_, out_bias_, score_mixing_, weight_mixing_;
  Parameter unit_scale_;  // stored divided by unit_factor_, which speeds its learning
  double unit_factor_ = 1;
};

std::vector<OptionSpec> CrossOptions() {
  return {
      {"kv_heads", OptionType::kReal, "",
       "Heads of keys and values; below 1, a share of the heads. By default, all.", 0, 1e6},
      {"bias", OptionType::kBool, "false", "Add a bias after each projection."},
      {"qk_norm", OptionType::kBool, "false", "RMSNorm on each head's queries and keys."},
      {"talking_heads", OptionType::kBool, "false", "Mix heads before and after the softmax."},
      {"soft_cap", OptionType::kReal, "0", "Bound scores smoothly by this, unless 0.", 0, 1e6},
      {.name = "out_bias",
       .type = OptionType::kBool,
       .fallback = "true",
       .doc = "With `bias`, add one after the output projection too."},
      {.name = "scale",
       .type = OptionType::kReal,
       .doc = "Multiplies the scores. By default, 1 / √head_width.",
       .least = 0},
      {.name = "norm_epsilon",
       .type = OptionType::kReal,
       .fallback = "1e-6",
       .doc = "The ε of qk_norm.",
       .least = 1e-30},
  };
}

std::vector<OptionSpec> SelfOptions() {
  std::vector<OptionSpec> options = CrossOptions();
  options.insert(
      options.end(),
      {
          {"window", OptionType::kReal, "",
           "See only keys nearer than this; below 1, a share of the task's longest length, up to "
           "128. By default, or if 0, all keys.",
           0, 1e9},
          {"value_residual", OptionType::kBool, "false", "Average values with the first layer's."},
          {"canon", OptionType::kBool, "false", "A Canon layer on queries, keys and values."},
          {"unit_qk", OptionType::kBool, "false", "nGPT's scaled queries and keys of length 1."},
      });
  return options;
}

const bool kRegistered =
    Register<Attention<Mixer>>(
        {.name = "attention", .summary = "Multi-head self-attention.", .options = SelfOptions()}) &&
    Register<Attention<CrossAttention>>({.name = "attention",
                                         .summary = "Multi-head attention to the encoder.",
                                         .options = CrossOptions()});

}  // namespace
}  // namespace ablate
