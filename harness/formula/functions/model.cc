// The functions that reach the model around a formula.

#include <cmath>
#include <cstdlib>

#include "harness/formula/call.h"
#include "harness/ops/layout.h"

namespace ablate::formula {
namespace {

constexpr int64_t kMaxShift = 4096;

Value Dropout(Call& c) {
  if (c.Has(2)) c.Fail("it knows when the model trains; leave 'training' out");
  if (!c.Has(1)) return c.host().Dropout(c.use(), c.Input(0), std::nullopt);
  if (!(c.Number(1) >= 0 && c.Number(1) < 1)) c.Fail("'p' must be from 0 to below 1");
  return c.host().Dropout(c.use(), c.Input(0), c.Number(1));
}

Value Shift(Call& c) {
  if (std::abs(c.Integer(1)) > kMaxShift) c.Fail("at most ", kMaxShift, " places");
  if (c.Integer(1) < 0) c.MixesPositions();
  return c.host().Shift(c.Input(0), c.Integer(1));
}

// `scale` is the place of that argument.
AttentionCall Settings(const Call& c, const Tensor& q, int scale) {
  if (c[scale].from_length) c.Fail("'scale' cannot follow from the length; multiply q instead");
  return {.scale = c.Has(scale) ? c.Number(scale) : 1 / std::sqrt(q.dim(-1))};
}

Value Attention(Call& c) {
  const bool merged = c.Input(0).shape().rank() == 3;
  const auto by_head = [&](int i) {
    Tensor x = c.Input(i);
    if (!merged) return x;
    const int64_t width = c.Integer(c.host().Lookup("head_width"), i);
    if (x.dim(-1) % width != 0) c.Fail(x.shape(), " does not split into heads of ", width);
    return SplitHeads(x, x.dim(-1) / width);
  };
  const Tensor q = by_head(0);
  AttentionCall call = Settings(c, q, 3);
  if (c.Has(4)) {
    call.window = c.Integer(4);
    if (call.window < 1 || c[4].from_length) c.Fail("'window' must be a fixed count above 0");
  }
  const Tensor y = c.host().Attention(c.use(), q, by_head(1), by_head(2), call);
  return merged ? MergeHeads(y) : y;
}

Value DotProductAttention(Call& c) {
  if (c.Has(3) || c.Number(4) != 0)
    c.Fail("the model gives the mask and the dropout; a hook can change the scores");
  const auto by_position = [&](int i) { return MoveAxis(c.Input(i), 1, 2); };
  const Tensor q = by_position(0);
  AttentionCall call = Settings(c, q, 6);
  call.causal = c.Flag(5);
  return MoveAxis(c.host().Attention(c.use(), q, by_position(1), by_position(2), call), 1, 2);
}

// (name, centre, spread)
Value Distribution(const Call& c, std::string_view name, double centre, double spread) {
  if (!(spread >= 0)) c.Fail("its spread is below 0");
  return Tuple{{name, centre, spread}};
}

}  // namespace

std::vector<Builtin> ModelFunctions() {
  return {
      {"branch(x)", "In a residual: the sublayer, with its dropout",
       [](Call& c) -> Value { return c.host().Branch(c.Input(0)); }, Service::kBranch},
      {"norm(x)", "The model's norm, with weights of its own at each call",
       [](Call& c) -> Value {
         c.WorksAlong(c.Input(0).dim(-1));
         return c.host().Norm(c.use(), c.Input(0));
       },
       Service::kNorm},
      {"activation(x)", "The model's activation, likewise",
       [](Call& c) -> Value {
         c.WorksAlong(c.Input(0).dim(-1));
         return c.host().Activation(c.use(), c.Input(0));
       },
       Service::kActivation},
      {"dropout(x, p=None, training=None)", "In training only, and by default at the model's rate",
       Dropout, Service::kSequence},
      {"shift(x, places=1)", "Each position reads an earlier one, or zeros before the start", Shift,
       Service::kSequence},
      {"causal_conv(x, weight)",
       "A depthwise convolution over the past, with a weight [taps, channels], oldest first",
       [](Call& c) -> Value { return c.host().Convolve(c.Input(0), c.Input(1)); },
       Service::kSequence},
      {"attention(q, k, v, scale=None, window=None)",
       "Fused attention with the model's mask, positions and hooks, on [batch, length, heads, "
       "head_width] or with the heads merged",
       Attention, Service::kAttention},
      {"scaled_dot_product_attention(query, key, value, attn_mask=None, dropout_p=0, "
       "is_causal=False, scale=None, enable_gqa=False)",
       "The same on [batch, heads, length, head_width]; give is_causal=causal", DotProductAttention,
       Service::kAttention},
      {"normal(mean=0, std)", "In an init: normal numbers",
       [](Call& c) { return Distribution(c, "normal", c.Number(0), c.Number(1)); }, Service::kInit},
      {"uniform(low, high)", "In an init: uniform numbers",
       [](Call& c) {
         return Distribution(c, "uniform", (c.Number(0) + c.Number(1)) / 2,
                             (c.Number(1) - c.Number(0)) / 2);
       },
       Service::kInit},
  };
}

}  // namespace ablate::formula
