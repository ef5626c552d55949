#include "harness/kernels/softmax.h"

#include <cmath>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/softmax.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

HWY_INLINE Vector Greatest(const float* x, int64_t width) {
  Vector top = Splat(kLowest);
  ForEachVector(
      width, [&](auto place) HWY_ATTR { top = hn::Max(top, place.Fill(place.Load(x), kLowest)); });
  return hn::MaxOfLanes(kFloats, top);
}

void Softmax(const float* x, int64_t rows, int64_t width, float* y) {
  for (int64_t row = 0; row < rows; ++row, x += width, y += width) {
    const Vector top = Greatest(x, width);
    Vector sum = Splat(0);
    ForEachVector(width, [&](auto place) HWY_ATTR {
      const Vector e = place.Fill(Exp(place.Load(x) - top), 0);
      sum += e;
      place.Store(e, y);
    });
    const float total = SumOf(sum);
    const Vector share = Splat(total == 0 ? 0 : 1 / total);
    ForEachVector(width, [&](auto place) HWY_ATTR { place.Store(place.Load(y) * share, y); });
  }
}

void SoftmaxBackward(const float* y, const float* dy, int64_t rows, int64_t width, Destination dx) {
  for (int64_t row = 0; row < rows; ++row, y += width, dy += width, dx.data += width) {
    Vector along = Splat(0);
    ForEachVector(width, [&](auto place) HWY_ATTR {
      along = hn::MulAdd(place.Load(y), place.Load(dy), along);
    });
    along = hn::SumOfLanes(kFloats, along);
    ForEachVector(width, [&](auto place) HWY_ATTR {
      place.Write(place.Load(y) * (place.Load(dy) - along), dx.data, dx.accumulate);
    });
  }
}

void LogSumExp(const float* x, int64_t rows, int64_t width, float* y) {
  for (int64_t row = 0; row < rows; ++row, x += width) {
    const Vector top = Greatest(x, width);
    Vector sum = Splat(0);
    ForEachVector(width,
                  [&](auto place) HWY_ATTR { sum += place.Fill(Exp(place.Load(x) - top), 0); });
    y[row] = hn::GetLane(top) + std::log(SumOf(sum));
  }
}

void LogSumExpBackward(const float* x, const float* y, const float* dy, int64_t rows, int64_t width,
                       Destination dx) {
  for (int64_t row = 0; row < rows; ++row, x += width, dx.data += width) {
    const Vector total = Splat(y[row]);
    const Vector weight = Splat(dy[row]);
    ForEachVector(width, [&](auto place) HWY_ATTR {
      place.Write(weight * Exp(place.Load(x) - total), dx.data, dx.accumulate);
    });
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(Softmax);
void Softmax(const float* x, int64_t rows, int64_t width, float* y) {
  HWY_DYNAMIC_DISPATCH(Softmax)(x, rows, width, y);
}

HWY_EXPORT(SoftmaxBackward);
void SoftmaxBackward(const float* y, const float* dy, int64_t rows, int64_t width, Destination dx) {
  HWY_DYNAMIC_DISPATCH(SoftmaxBackward)(y, dy, rows, width, dx);
}

HWY_EXPORT(LogSumExp);
void LogSumExp(const float* x, int64_t rows, int64_t width, float* y) {
  HWY_DYNAMIC_DISPATCH(LogSumExp)(x, rows, width, y);
}

HWY_EXPORT(LogSumExpBackward);
void LogSumExpBackward(const float* x, const float* y, const float* dy, int64_t rows, int64_t width,
                       Destination dx) {
  HWY_DYNAMIC_DISPATCH(LogSumExpBackward)(x, y, dy, rows, width, dx);
}

}  // namespace ablate::kernels
#endif
