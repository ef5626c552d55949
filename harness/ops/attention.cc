#include "harness/ops/attention.h"

#include <algorithm>
#include <limits>
#include <string_view>

#include "harness/kernels/arithmetic.h"
#include "harness/kernels/attention_one_query.h"
#include "harness/kernels/combine.h"
#include "harness/kernels/product_mode.h"
#include "harness/kernels/softmax.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/layout.h"
#include "harness/ops/softmax.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

void CheckMask(const AttentionMask& mask, int64_t heads, int64_t queries, int64_t keys) {
  CHECK_SHAPES(!mask.bias || (mask.bias.shape() == Shape{heads, queries + keys - 1}),
               "attention of ", heads, " heads, ", queries, " queries and ", keys,
               " keys with bias ", mask.bias.shape());
  const auto& [sinks, levels] = mask.terms;
  CHECK_SHAPES(!sinks || sinks.shape() == Shape{heads}, "attention of ", heads,
               " heads with sinks ", sinks.shape());
  CHECK_SHAPES(!levels || (levels.shape() == Shape{mask.key_lengths.size(), heads, keys} &&
                           mask.visibility.offset + queries <= keys),
               "attention of ", heads, " heads and ", keys, " keys with levels ", levels.shape());
}

double VisiblePairs(const Visibility& visibility, int64_t queries, int64_t keys) {
  int64_t pairs = 0;
  for (int64_t i = 0; i < queries; ++i) {
    pairs += std::max<int64_t>(0, visibility.EndKey(i, keys) - visibility.FirstKey(i));
  }
  return pairs;
}

// The visible keys of one query: their count, and where they start in each array.
struct Stretch {
  int64_t count, weights, scores, bias;
};

template <typename Visit>
void ForEachStretch(const Shape& scores, const AttentionMask& mask, const Visit& visit) {
  const int64_t batch = mask.key_lengths.size();
  const int64_t heads = scores[1];
  const int64_t queries = scores[2];
  const int64_t keys = scores[3];
  const int64_t size = scores.size();
  for (int64_t row = 0, start = 0; row < batch; ++row) {
    const int64_t length = std::min<int64_t>(keys, mask.key_lengths.data()[row]);
    for (int64_t head = 0; head < heads; ++head) {
      for (int64_t i = 0; i < queries; ++i, start += keys) {
        const int64_t first = mask.visibility.FirstKey(i);
        const int64_t count = mask.visibility.EndKey(i, length) - first;
        if (count <= 0) continue;
        visit(Stretch{count, start + first, start % size + first,
                      head * (queries + keys - 1) + first - i + queries - 1});
      }
    }
  }
}

// In a causal layer only padding could see padding, so a graph leaves the lengths out.
template <typename... Operands>
Tensor RecordMasked(std::string_view op, const auto& compute, const AttentionMask& mask,
                    const Operands&... operands) {
  const auto& [causal, window, offset] = mask.visibility;
  CHECK_SHAPES(offset == 0, "attention at an offset has no form in PyTorch");
  return Record(op, compute, operands..., causal ? Indices() : mask.key_lengths, causal, window,
                mask.bias, mask.terms.levels);
}

Tensor WeightsWithTerms(const Tensor& scores, const AttentionMask& mask) {
  const Tensor masked = MaskedScores(scores, mask);
  if (!mask.terms.sinks) return Softmax(masked);
  const Tensor sinks =
      Full(masked.shape().With(3, 1), 0) + mask.terms.sinks.Reshaped({scores.dim(1), 1, 1});
  return Slice(Softmax(Concat(masked, sinks, 3)), 3, 0, scores.dim(3));
}

}  // namespace

Tensor MaskedScores(const Tensor& plain, const AttentionMask& mask) {
  if (IsRecording())
    return RecordMasked("mask_scores", [&] { return MaskedScores(plain, mask); }, mask, plain);
  CheckMask(mask, plain.dim(1), plain.dim(2), plain.dim(3));
  Tensor scores = plain;
  if (const Tensor& levels = mask.terms.levels) {
    const Tensor own = Slice(levels, 2, mask.visibility.offset, plain.dim(2));
    scores = plain + (own.Reshaped(own.shape().Appended(1)) -
                      levels.Reshaped(levels.shape().With(2, 1).Appended(plain.dim(3))));
  }
  const Op op("masked_scores");
  const Shape shape = scores.shape();
  const Tensor y =
      Tensor::Filled(shape.With(0, mask.key_lengths.size()), [&](std::span<float> all) {
        std::ranges::fill(all, -std::numeric_limits<float>::infinity());
        ForEachStretch(shape, mask, [&](const Stretch& at) {
          const float* bias = mask.bias ? mask.bias.data() + at.bias : nullptr;
          kernels::Combine(
              {mask.bias ? Operator::kAdd : Operator::kCopy, scores.data() + at.scores, bias},
              at.count, {&all[at.weights]});
        });
      });
  return op.Result(y, {scores, mask.bias}, [=, gradient = scores.gradient()](const float* dy) {
    float* dscores = gradient.ForAdding();
    float* dbias = mask.bias.gradient().ForAdding();
    ForEachStretch(shape, mask, [&](const Stretch& at) {
      if (dscores != nullptr)
        kernels::Combine({.a = dy + at.weights}, at.count, {dscores + at.scores, true});
      if (dbias != nullptr)
        kernels::Combine({.a = dy + at.weights}, at.count, {dbias + at.bias, true});
    });
  });
}

Tensor Attend(const Tensor& q, const Tensor& k, const Tensor& v, const AttentionMask& mask,
              const AttentionOptions& options) {
  if (IsRecording()) {
    return RecordMasked(
        "attend_masked", [&] { return Attend(q, k, v, mask, options); }, mask, q, k, v,
        options.scale, options.dropout, options.soft_cap, mask.terms.sinks);
  }
  if (options.noise.steady && options.dropout > 0) {
    return Drop(Attend(q, k, v, mask, {options.scale, options.soft_cap}), options.dropout,
                options.noise);
  }
  const int64_t batch = q.dim(0);
  const int64_t queries = q.dim(1);
  const int64_t heads = q.dim(2);
  const int64_t keys = k.dim(1);
  CHECK_SHAPES(k.shape() == q.shape().With(1, keys).With(2, k.dim(2)) && heads % k.dim(2) == 0 &&
                   v.shape() == k.shape().With(3, v.dim(3)) && mask.key_lengths.size() == batch,
               "attention of q ", q.shape(), ", k ", k.shape(), " and v ", v.shape());
  CheckMask(mask, heads, queries, keys);

  const Op op("attention", 2 * VisiblePairs(mask.visibility, queries, keys) * batch * heads *
                               (q.dim(3) + v.dim(3)));
  const Tensor sinks = mask.terms.sinks;
  const Tensor levels = mask.terms.levels;
  const Shape per_query = {batch, heads, queries};
  const Indices dropout_keys =
      options.dropout > 0 ? NoiseKeys(per_query, options.noise) : Indices();
  const Tensor log_totals = Tensor::Empty(per_query);
  const Tensor y = Tensor::Empty(q.shape().With(3, v.dim(3)));
  const auto problem = [=] {
    return kernels::AttentionProblem{.batch = batch,
                                     .queries = queries,
                                     .keys = keys,
                                     .heads = heads,
                                     .key_heads = k.dim(2),
                                     .key_width = k.dim(3),
                                     .value_width = v.dim(3),
                                     .visibility = mask.visibility,
                                     .scale = static_cast<float>(options.scale),
                                     .soft_cap = static_cast<float>(options.soft_cap),
                                     .dropout = static_cast<float>(options.dropout),
                                     .key_lengths = mask.key_lengths.data(),
                                     .dropout_keys = dropout_keys.data(),
                                     .q = q.data(),
                                     .k = k.data(),
                                     .v = v.data(),
                                     .bias = mask.bias.data(),
                                     .y = y.data(),
                                     .log_totals = log_totals.data(),
                                     .sinks = sinks.data(),
                                     .levels = levels.data()};
  };
  const bool decodes = queries == 1 && !dropout_keys && !sinks && !levels &&
                       !kernels::ProductMode::Current().rounds() &&
                       !op.Differentiates({q, k, v, mask.bias});
  if (op.computes()) (decodes ? kernels::AttentionOfOneQuery : kernels::Attention)(problem());
  return op.Result(y, {q, k, v, mask.bias, sinks, levels}, [=](const float* dy) {
    // dq comes last: if q is k or v as well, it then adds to their zeros.
    float* dk = k.gradient().ForAdding();
    float* dv = v.gradient().ForAdding();
    kernels::AttentionBackward(problem(), dy,
                               {q.gradient().ForWriting(), dk, dv, mask.bias.gradient().ForAdding(),
                                sinks.gradient().ForAdding(), levels.gradient().ForAdding()});
  });
}

Tensor AttentionWeights(const Tensor& scores, const AttentionMask& mask) {
  const Shape shape = scores.shape();
  const int64_t batch = mask.key_lengths.size();
  CHECK_SHAPES(shape.rank() == 4 && (shape[0] == 1 || shape[0] == batch), "weights of ", shape);
  CheckMask(mask, shape[1], shape[2], shape[3]);
  if (mask.terms.sinks || mask.terms.levels || IsRecording()) return WeightsWithTerms(scores, mask);
  const Op op("attention_weights");
  const Tensor y = Tensor::Filled(shape.With(0, batch), [&](std::span<float> weights) {
    std::ranges::fill(weights, 0.0F);
    ForEachStretch(shape, mask, [&](const Stretch& at) {
      float* from = scores.data() + at.scores;
      float* to = &weights[at.weights];
      if (mask.bias) kernels::Add({1, at.count, {from}, {mask.bias.data() + at.bias}, {to}});
      kernels::Softmax(mask.bias ? to : from, 1, at.count, to);
    });
  });
  return op.Result(y, {scores, mask.bias}, [=, gradient = scores.gradient()](const float* dy) {
    float* dscores = gradient.ForAdding();
    float* dbias = mask.bias.gradient().ForAdding();
    ForEachStretch(shape, mask, [&](const Stretch& at) {
      const auto add_to = [&](float* sums) {
        kernels::SoftmaxBackward(y.data() + at.weights, dy + at.weights, 1, at.count, {sums, true});
      };
      if (dscores != nullptr) add_to(dscores + at.scores);
      if (dbias != nullptr) add_to(dbias + at.bias);
    });
  });
}

}  // namespace ablate
