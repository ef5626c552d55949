// Each channel has a lane. Every state of every channel decays at its own rate, so there is no
// product of matrices to be had: the time goes to the exponentials.

#include "harness/kernels/selective_scan.h"

#include <algorithm>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/selective_scan.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"
#include "hwy/aligned_allocator.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

void SelectiveScan(const SelectiveScanProblem& problem, float* state, float* checkpoints,
                   float* y) {
  const SelectiveScanProblem p = problem;  // a copy, which stores cannot alias
  const int64_t size = p.states * p.channels;
  for (int64_t row = 0; row < p.batch; ++row, state += size) {
    const int64_t tokens = p.span.Tokens(row);
    std::fill(y + (row * p.span.length + tokens) * p.channels,
              y + (row + 1) * p.span.length * p.channels, 0.0F);
    for (int64_t i = 0; i < tokens; ++i) {
      if (checkpoints != nullptr && i % kSelectiveChunk == 0) {
        std::copy_n(state, size, checkpoints + (row * p.chunks() + i / kSelectiveChunk) * size);
      }
      const int64_t t = p.span.Position(row, i);
      ForEachVector(p.channels, [=](auto place) HWY_ATTR {
        const Vector delta = place.Load(p.delta + t * p.channels);
        const Vector input = delta * place.Load(p.u + t * p.channels);
        Vector sum = Splat(0);
        for (int64_t n = 0; n < p.states; ++n) {
          const Vector decay = Exp(delta * place.Load(p.a + n * p.channels));
          const Vector h = hn::MulAdd(decay, place.Load(state + n * p.channels),
                                      input * Splat(p.b[t * p.states + n]));
          place.Store(h, state + n * p.channels);
          sum = hn::MulAdd(h, Splat(p.c[t * p.states + n]), sum);
        }
        place.Store(sum, y + t * p.channels);
      });
    }
  }
}

// One chunk of one row. Steps past `count` have Δ = 0 and no gradient, so they change nothing.
struct SelectiveChunk {
  int64_t count;
  int64_t positions[kSelectiveChunk];
  const float* state;  // before it
  float* d_state;      // after it, and then before it
  float* d_b_and_c;    // [states, kSelectiveChunk, 2, kLanes], to be summed over the lanes
};

template <typename Place>
HWY_INLINE void ThroughChannels(const SelectiveScanProblem& p, const SelectiveChunk& chunk,
                                Place place, const float* dy, const SelectiveScanGradients& d) {
  constexpr int64_t kSteps = kSelectiveChunk;
  Vector delta[kSteps], input[kSteps], d_output[kSteps], d_delta[kSteps], d_input[kSteps];
  for (int64_t i = 0; i < kSteps; ++i) {
    const int64_t at = chunk.positions[i] * p.channels;
    delta[i] = i < chunk.count ? place.Load(p.delta + at) : Splat(0);
    d_output[i] = i < chunk.count ? place.Load(dy + at) : Splat(0);
    input[i] = delta[i] * place.Load(p.u + at);
    d_delta[i] = d_input[i] = Splat(0);
  }
  for (int64_t n = 0; n < p.states; ++n) {
    const auto add = [&](int64_t i, int64_t which, Vector x, Vector y) HWY_ATTR {
      float* sums = chunk.d_b_and_c + ((n * kSteps + i) * 2 + which) * kLanes;
      hn::Store(hn::MulAdd(x, y, hn::Load(kFloats, sums)), kFloats, sums);
    };
    const Vector a = place.Load(p.a + n * p.channels);
    Vector decay[kSteps], kept[kSteps];
    Vector h = place.Load(chunk.state + n * p.channels);
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kSteps; ++i) {
      decay[i] = Exp(delta[i] * a);
      kept[i] = decay[i] * h;
      h = hn::MulAdd(input[i], Splat(p.b[chunk.positions[i] * p.states + n]), kept[i]);
      add(i, 1, h, d_output[i]);
    }
    Vector d_h = place.Load(chunk.d_state + n * p.channels);
    Vector d_a = Splat(0);
    HWY_UNROLL(8)
    for (int64_t i = kSteps - 1; i >= 0; --i) {
      const int64_t at = chunk.positions[i] * p.states + n;
      d_h = hn::MulAdd(d_output[i], Splat(p.c[at]), d_h);
      add(i, 0, d_h, input[i]);
      d_input[i] = hn::MulAdd(d_h, Splat(p.b[at]), d_input[i]);
      const Vector d_exponent = d_h * kept[i];
      d_delta[i] = hn::MulAdd(d_exponent, a, d_delta[i]);
      d_a = hn::MulAdd(d_exponent, delta[i], d_a);
      d_h *= decay[i];
    }
    place.Store(d_h, chunk.d_state + n * p.channels);
    if (d.a != nullptr) place.Write(d_a, d.a + n * p.channels, /*accumulate=*/true);
  }
  for (int64_t i = 0; i < chunk.count; ++i) {
    const int64_t at = chunk.positions[i] * p.channels;
    if (d.u != nullptr) place.Write(d_input[i] * delta[i], d.u + at, /*accumulate=*/true);
    if (d.delta == nullptr) continue;
    place.Write(hn::MulAdd(d_input[i], place.Load(p.u + at), d_delta[i]), d.delta + at,
                /*accumulate=*/true);
  }
}

void SelectiveScanBackward(const SelectiveScanProblem& problem, const float* checkpoints,
                           const float* dy, const SelectiveScanGradients& gradients) {
  const SelectiveScanProblem p = problem;
  const SelectiveScanGradients d = gradients;
  const int64_t size = p.states * p.channels;
  const int64_t sums_size = p.states * kSelectiveChunk * 2 * kLanes;
  const auto memory = hwy::AllocateAligned<float>(sums_size + size);
  SelectiveChunk chunk = {.d_state = memory.get() + sums_size, .d_b_and_c = memory.get()};
  for (int64_t row = 0; row < p.batch; ++row) {
    const int64_t tokens = p.span.Tokens(row);
    std::fill_n(chunk.d_state, size, 0.0F);
    for (int64_t index = (tokens + kSelectiveChunk - 1) / kSelectiveChunk - 1; index >= 0;
         --index) {
      const int64_t first = index * kSelectiveChunk;
      chunk.count = std::min(kSelectiveChunk, tokens - first);
      chunk.state = checkpoints + (row * p.chunks() + index) * size;
      for (int64_t i = 0; i < kSelectiveChunk; ++i) {
        chunk.positions[i] = p.span.Position(row, first + std::min(i, chunk.count - 1));
      }
      std::fill_n(chunk.d_b_and_c, sums_size, 0.0F);
      ForEachVector(p.channels,
                    [&](auto place) HWY_ATTR { ThroughChannels(p, chunk, place, dy, d); });
      for (int64_t n = 0; n < p.states; ++n) {
        for (int64_t i = 0; i < chunk.count; ++i) {
          const float* sums = chunk.d_b_and_c + (n * kSelectiveChunk + i) * 2 * kLanes;
          const int64_t at = chunk.positions[i] * p.states + n;
          if (d.b != nullptr) d.b[at] += SumOf(hn::Load(kFloats, sums));
          if (d.c != nullptr) d.c[at] += SumOf(hn::Load(kFloats, sums + kLanes));
        }
      }
    }
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(SelectiveScan);
void SelectiveScan(const SelectiveScanProblem& problem, float* state, float* checkpoints,
                   float* y) {
  HWY_DYNAMIC_DISPATCH(SelectiveScan)(problem, state, checkpoints, y);
}

HWY_EXPORT(SelectiveScanBackward);
void SelectiveScanBackward(const SelectiveScanProblem& problem, const float* checkpoints,
                           const float* dy, const SelectiveScanGradients& gradients) {
  HWY_DYNAMIC_DISPATCH(SelectiveScanBackward)(problem, checkpoints, dy, gradients);
}

}  // namespace ablate::kernels
#endif
