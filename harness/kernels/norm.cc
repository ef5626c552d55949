#include "harness/kernels/norm.h"

#include <cmath>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/norm.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

// Each stage goes over a few rows before the next, so that their long chains of dependent
// instructions overlap.
constexpr int64_t kRowsAtOnce = 16;

void FindMoments(const Normalization& n, int64_t begin, int64_t end) {
  const float share = 1.0F / n.width;
  for (int64_t row = begin; row < end; ++row) {
    const float* x = n.x + row * n.width;
    Vector sum = Splat(0);
    if (n.center) ForEachVector(n.width, [&](auto place) HWY_ATTR { sum += place.Load(x); });
    n.moments[2 * row] = SumOf(sum) * share;
  }
  for (int64_t row = begin; row < end; ++row) {
    const float* x = n.x + row * n.width;
    const Vector mean = Splat(n.moments[2 * row]);
    Vector squares = Splat(0);
    ForEachVector(n.width, [&](auto place) HWY_ATTR {
      const Vector centered = place.Fill(place.Load(x) - mean, 0);
      squares = hn::MulAdd(centered, centered, squares);
    });
    n.moments[2 * row + 1] = 1 / std::sqrt(SumOf(squares) * share + n.epsilon);
  }
}

void Normalize(const Normalization& norm, const float* bias, float* y) {
  const Normalization n = norm;  // a copy, which stores cannot alias
  for (int64_t row = 0; row < n.rows; ++row, y += n.width) {
    if (row % kRowsAtOnce == 0) FindMoments(n, row, HWY_MIN(row + kRowsAtOnce, n.rows));
    const float* x = n.x + row * n.width;
    const Vector mean = Splat(n.moments[2 * row]);
    const Vector inverse = Splat(n.moments[2 * row + 1]);
    ForEachVector(n.width, [&](auto place) HWY_ATTR {
      Vector v = (place.Load(x) - mean) * inverse;
      if (n.gain != nullptr) v *= place.Load(n.gain);
      if (bias != nullptr) v += place.Load(bias);
      place.Store(v, y);
    });
  }
}

// With u the normalised x and g = gain · dy: dx = (g - mean(g) - u · mean(g · u)) / deviation.
void NormalizeBackward(const Normalization& norm, const float* dy, Destination dx, float* dgain,
                       float* dbias) {
  const Normalization n = norm;
  const float share = 1.0F / n.width;
  for (int64_t row = 0; row < n.rows; ++row, dy += n.width) {
    const float* x = n.x + row * n.width;
    const Vector mean = Splat(n.moments[2 * row]);
    const Vector inverse = Splat(n.moments[2 * row + 1]);
    const auto u = [&](auto place) HWY_ATTR { return (place.Load(x) - mean) * inverse; };
    const auto g = [&](auto place) HWY_ATTR {
      return n.gain != nullptr ? place.Load(dy) * place.Load(n.gain) : place.Load(dy);
    };
    Vector sum = Splat(0);
    Vector along = Splat(0);
    ForEachVector(n.width, [&](auto place) HWY_ATTR {
      sum += g(place);
      along = hn::MulAdd(g(place), u(place), along);
      if (dgain != nullptr) place.Write(place.Load(dy) * u(place), dgain, true);
      if (dbias != nullptr) place.Write(place.Load(dy), dbias, true);
    });
    if (dx.data == nullptr) continue;
    const Vector mean_g = Splat(n.center ? SumOf(sum) * share : 0);
    const Vector mean_along = Splat(SumOf(along) * share);
    ForEachVector(n.width, [&](auto place) HWY_ATTR {
      place.Write(hn::NegMulAdd(u(place), mean_along, g(place) - mean_g) * inverse,
                  dx.data + row * n.width, dx.accumulate);
    });
  }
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
