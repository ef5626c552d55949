#include "harness/kernels/streamed_matmul.h"

#include <algorithm>
#include <vector>

#include "harness/kernels/platform.h"
#include "harness/kernels/product_mode.h"
#include "harness/kernels/targets.h"
#include "hwy/cache_control.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/streamed_matmul.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/bf16-inl.h"
#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

constexpr int64_t kBlock = 96;  // of b's stored rows, for one thread

HWY_INLINE Vector Weight(Vector stored, bool rounds) { return rounds ? Rounded(stored) : stored; }

// sums [m, n] += a [m, first + kDepth) · b [first + kDepth, n]
template <int kDepth>
HWY_INLINE void AddRows(const Product& product, int64_t first, bool rounds, float* sums) {
  const Product p = product;  // a copy, which stores cannot alias
  const bool opens_block = first % kBlock == 0;
  const float* b = p.b.data + first * p.b.stride;
  ForEachVector(p.n, [&](auto place) HWY_ATTR {
    Vector weights[kDepth];
    HWY_UNROLL(8)
    for (int i = 0; i < kDepth; ++i) weights[i] = Weight(place.Load(b + i * p.b.stride), rounds);
    HWY_UNROLL(4)
    for (int i = 0; i < kDepth; i += 2) {  // the next rows, in the order of their memory
      hwy::Prefetch(b + kDepth * (p.b.stride + place.at) + i * kLanes);
    }
    for (int64_t row = 0; row < p.m; ++row) {
      const float* a = p.a.data + row * p.a.stride + first;
      Vector sum = opens_block ? Splat(0) : place.Load(sums + row * p.n);
      HWY_UNROLL(8)
      for (int i = 0; i < kDepth; ++i) sum = hn::MulAdd(Splat(a[i]), weights[i], sum);
      place.Store(sum, sums + row * p.n);
    }
  });
}

// b is stored [k, n], so each block of it gives a partial sum of all of c.
void MultiplyByRows(const Product& p, int threads, bool rounds) {
  const int64_t blocks = (p.k + kBlock - 1) / kBlock;
  thread_local std::vector<float> storage;
  storage.resize(std::max<size_t>(storage.size(), blocks * p.m * p.n));
  float* const partial = storage.data();
  ParallelFor(blocks, threads, [&](int64_t block, int) HWY_ATTR {
    float* sums = partial + block * p.m * p.n;
    const int64_t end = std::min(p.k, (block + 1) * kBlock);
    int64_t first = block * kBlock;
    for (; first + 8 <= end; first += 8) AddRows<8>(p, first, rounds, sums);
    for (; first < end; ++first) AddRows<1>(p, first, rounds, sums);
  });
  for (int64_t row = 0; row < p.m; ++row) {
    ForEachVector(p.n, [&](auto place) HWY_ATTR {
      Vector sum = Splat(0);
      for (int64_t i = 0; i < blocks; ++i) sum += place.Load(partial + (i * p.m + row) * p.n);
      place.Write(sum, p.c.data + row * p.c_stride, p.c.accumulate);
    });
  }
}

// c [m, first + kWidth) = a · bᵀ [k, first + kWidth)
template <int kWidth>
HWY_INLINE void WriteColumns(const Product& product, int64_t first, bool rounds) {
  const Product p = product;
  const float* b = p.b.data + first * p.b.stride;
  for (int64_t row = 0; row < p.m; ++row) {
    const float* ahead = b + (kWidth + row % kWidth) * p.b.stride;
    Vector sums[kWidth];
    HWY_UNROLL(4)
    for (int i = 0; i < kWidth; ++i) sums[i] = Splat(0);
    ForEachVector(p.k, [&](auto place) HWY_ATTR {
      hwy::Prefetch(ahead + place.at);
      const Vector a = place.Load(p.a.data + row * p.a.stride);
      HWY_UNROLL(4)
      for (int i = 0; i < kWidth; ++i) {
        sums[i] = hn::MulAdd(a, Weight(place.Load(b + i * p.b.stride), rounds), sums[i]);
      }
    });
    float* c = p.c.data + row * p.c_stride + first;
    HWY_UNROLL(4)
    for (int i = 0; i < kWidth; ++i) c[i] = (p.c.accumulate ? c[i] : 0) + SumOf(sums[i]);
  }
}

// b is stored [n, k], so each block of it gives some columns of c.
void MultiplyByColumns(const Product& p, int threads, bool rounds) {
  ParallelFor((p.n + kBlock - 1) / kBlock, threads, [&](int64_t block, int) HWY_ATTR {
    const int64_t end = std::min(p.n, (block + 1) * kBlock);
    int64_t first = block * kBlock;
    for (; first + 4 <= end; first += 4) WriteColumns<4>(p, first, rounds);
    for (; first < end; ++first) WriteColumns<1>(p, first, rounds);
  });
}

void StreamedMatMul(const Product& product, int threads) {
  (product.b.transposed ? MultiplyByColumns : MultiplyByRows)(product, threads,
                                                              ProductMode::Current().rounds());
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(StreamedMatMul);
void StreamedMatMul(const Product& product, int threads) {
  HWY_DYNAMIC_DISPATCH(StreamedMatMul)(product, threads);
}

}  // namespace ablate::kernels
#endif
