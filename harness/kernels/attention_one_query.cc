// Attention for one step of decoding. A tile would spend all its lanes but one on nothing, so this
// runs along the heads' width instead, and reads the keys and values in place.

#include "harness/kernels/attention_one_query.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "harness/kernels/platform.h"
#include "harness/kernels/product_mode.h"
#include "harness/kernels/softmax.h"
#include "harness/kernels/targets.h"
#include "hwy/cache_control.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/attention_one_query.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

constexpr int64_t kLine = 16;  // floats in a cache line

// `key` is the first visible key's place among the [batch, keys, key_heads].
void AttendOnce(const AttentionProblem& problem, int64_t query, int64_t key, int64_t count,
                const float* bias, float* weights) {
  const AttentionProblem p = problem;  // a copy, which stores cannot alias
  const float* q = p.q + query * p.key_width;
  const float* k = p.k + key * p.key_width;
  for (int64_t j = 0; j < count; ++j, k += p.key_heads * p.key_width) {
    Vector sum = Splat(0);
    ForEachVector(p.key_width, [&](auto place) HWY_ATTR {
      sum = hn::MulAdd(place.Load(q), place.Load(k), sum);
    });
    weights[j] = SumOf(sum);
    // A head's rows lie a whole layer apart, which hides them from the processor's own prefetching.
    const float* v = p.v + (key + j * p.key_heads) * p.value_width;
    for (int64_t at = 0; at < p.value_width; at += kLine) hwy::Prefetch(v + at);
    for (int64_t at = 0; at < p.key_width; at += kLine) hwy::Prefetch(k + p.key_width + at);
  }
  ForEachVector(count, [&](auto place) HWY_ATTR {
    Vector score = place.Load(weights) * Splat(p.scale);
    if (p.soft_cap > 0) score = Tanh(score * Splat(1 / p.soft_cap)) * Splat(p.soft_cap);
    place.Store(bias != nullptr ? score + place.Load(bias) : score, weights);
  });
  kernels::Softmax(weights, 1, count, weights);
  ForEachVector(p.value_width, [&](auto place) HWY_ATTR {
    Vector sum = Splat(0);
    const float* v = p.v + key * p.value_width;
    for (int64_t j = 0; j < count; ++j, v += p.key_heads * p.value_width) {
      sum = hn::MulAdd(Splat(weights[j]), place.Load(v), sum);
    }
    place.Store(sum, p.y + query * p.value_width);
  });
}

void AttendInRow(const AttentionProblem& p, int64_t row) {
  thread_local std::vector<float> weights;
  weights.resize(p.keys);
  const int64_t first = std::min(p.visibility.FirstKey(0), p.keys);
  const int64_t end = p.visibility.EndKey(0, std::min<int64_t>(p.key_lengths[row], p.keys));
  for (int64_t head = 0; head < p.heads; ++head) {
    AttendOnce(p, row * p.heads + head,
               (row * p.keys + first) * p.key_heads + head * p.key_heads / p.heads,
               std::max<int64_t>(0, end - first),
               p.bias != nullptr ? p.bias + head * p.keys + first : nullptr, weights.data());
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(AttendInRow);
void AttentionOfOneQuery(const AttentionProblem& problem) {
  ParallelFor(problem.batch, ProductMode::Current().streaming_threads,
              [&](int64_t row, int) { HWY_DYNAMIC_DISPATCH(AttendInRow)(problem, row); });
}

}  // namespace ablate::kernels
#endif
