#include "harness/kernels/norm.h"

#include <cmath>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/norm.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// A few rows go together, so that their long chains of dependent instructions overlap and they
// share the loads of the gain.
constexpr int kRowsAtOnce = 4;
constexpr int64_t kFloatsAhead = 1024;

// Calls body(place, row) down kRows rows, for each place along them.
template <int kRows, typename Body>
HWY_INLINE void ForEachPlace(int64_t width, const Body& body) {
  ForEachVector(width, [&](auto place) HWY_ATTR {
    HWY_UNROLL(4)
    for (int row = 0; row < kRows; ++row) body(place, row);
  });
}

template <int kRows>
HWY_INLINE void NormalizeRows(const Normalization& n, int64_t first, const float* bias, float* y) {
  const float* const x = n.x + first * n.width;
  const Vector share = Splat(1.0F / n.width);
  Vector mean[kRows];
  Vector inverse[kRows];
  HWY_UNROLL(4)
  for (int row = 0; row < kRows; ++row) mean[row] = inverse[row] = Splat(0);
  if (n.center) {
    ForEachPlace<kRows>(
        n.width, [&](auto place, int row) HWY_ATTR { mean[row] += place.Load(x + row * n.width); });
    HWY_UNROLL(4)
    for (int row = 0; row < kRows; ++row) mean[row] = hn::SumOfLanes(kFloats, mean[row]) * share;
  }
  ForEachPlace<kRows>(n.width, [&](auto place, int row) HWY_ATTR {
    const Vector centered = place.Fill(place.Load(x + row * n.width) - mean[row], 0);
    inverse[row] = hn::MulAdd(centered, centered, inverse[row]);
  });
  HWY_UNROLL(4)
  for (int row = 0; row < kRows; ++row) {
    float* const moments = n.moments + 2 * (first + row);
    moments[0] = hn::GetLane(mean[row]);
    moments[1] = 1 / std::sqrt(SumOf(inverse[row]) * hn::GetLane(share) + n.epsilon);
    inverse[row] = Splat(moments[1]);
  }
  ForEachVector(n.width, [&](auto place) HWY_ATTR {
    const Vector gain = n.gain != nullptr ? place.Load(n.gain) : Splat(1);
    const Vector shift = bias != nullptr ? place.Load(bias) : Splat(0);
    HWY_UNROLL(4)
    for (int row = 0; row < kRows; ++row) {
      const Vector u = (place.Load(x + row * n.width) - mean[row]) * inverse[row];
      place.Store(hn::MulAdd(u, gain, shift), y + (first + row) * n.width);
    }
  });
}

void Normalize(const Normalization& norm, const float* bias, float* y) {
  const Normalization n = norm;  // a copy, which stores cannot alias
  int64_t row = 0;
  for (; row + kRowsAtOnce <= n.rows; row += kRowsAtOnce)
    NormalizeRows<kRowsAtOnce>(n, row, bias, y);
  for (; row < n.rows; ++row) NormalizeRows<1>(n, row, bias, y);
}

// With u the normalised x and g = gain · dy: dx = (g - mean(g) - u · mean(g · u)) / deviation.
template <int kRows>
HWY_INLINE void DifferentiateRows(const Normalization& n, int64_t first, const float* dy,
                                  Destination dx, float* dgain, float* dbias) {
  const float* const x = n.x + first * n.width;
  dy += first * n.width;
  Vector mean[kRows];
  Vector inverse[kRows];
  Vector mean_g[kRows];
  Vector along[kRows];
  HWY_UNROLL(4)
  for (int row = 0; row < kRows; ++row) {
    mean[row] = Splat(n.moments[2 * (first + row)]);
    inverse[row] = Splat(n.moments[2 * (first + row) + 1]);
    mean_g[row] = along[row] = Splat(0);
  }
  const auto gain_at = [&](auto place)
                           HWY_ATTR { return n.gain != nullptr ? place.Load(n.gain) : Splat(1); };
  const auto u = [&](auto place, int row) HWY_ATTR {
    return (place.Load(x + row * n.width) - mean[row]) * inverse[row];
  };
  ForEachVector(n.width, [&](auto place) HWY_ATTR {
    const Vector gain = gain_at(place);
    Vector to_gain = Splat(0);
    Vector to_bias = Splat(0);
    HWY_UNROLL(4)
    for (int row = 0; row < kRows; ++row) {
      PrefetchLine(x + row * n.width + place.at + kFloatsAhead);
      const Vector d = place.Load(dy + row * n.width);
      const Vector d_u = d * u(place, row);
      mean_g[row] = hn::MulAdd(gain, d, mean_g[row]);
      along[row] = hn::MulAdd(gain, d_u, along[row]);
      to_gain += d_u;
      to_bias += d;
    }
    if (dgain != nullptr) place.Write(to_gain, dgain, true);
    if (dbias != nullptr) place.Write(to_bias, dbias, true);
  });
  if (dx.data == nullptr) return;
  const Vector share = Splat(1.0F / n.width);
  HWY_UNROLL(4)
  for (int row = 0; row < kRows; ++row) {
    mean_g[row] = n.center ? hn::SumOfLanes(kFloats, mean_g[row]) * share : Splat(0);
    along[row] = hn::SumOfLanes(kFloats, along[row]) * share;
  }
  ForEachVector(n.width, [&](auto place) HWY_ATTR {
    const Vector gain = gain_at(place);
    HWY_UNROLL(4)
    for (int row = 0; row < kRows; ++row) {
      const Vector g = hn::MulSub(gain, place.Load(dy + row * n.width), mean_g[row]);
      place.Write(hn::NegMulAdd(u(place, row), along[row], g) * inverse[row],
                  dx.data + (first + row) * n.width, dx.accumulate);
    }
  });
}

void NormalizeBackward(const Normalization& norm, const float* dy, Destination dx, float* dgain,
                       float* dbias) {
  const Normalization n = norm;
  int64_t row = 0;
  for (; row + kRowsAtOnce <= n.rows; row += kRowsAtOnce) {
    DifferentiateRows<kRowsAtOnce>(n, row, dy, dx, dgain, dbias);
  }
  for (; row < n.rows; ++row) DifferentiateRows<1>(n, row, dy, dx, dgain, dbias);
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(Normalize);
void Normalize(const Normalization& norm, const float* bias, float* y) {
  HWY_DYNAMIC_DISPATCH(Normalize)(norm, bias, y);
}

HWY_EXPORT(NormalizeBackward);
void NormalizeBackward(const Normalization& norm, const float* dy, Destination dx, float* dgain,
                       float* dbias) {
  HWY_DYNAMIC_DISPATCH(NormalizeBackward)(norm, dy, dx, dgain, dbias);
}

}  // namespace ablate::kernels
#endif
