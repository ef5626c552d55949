#include "harness/kernels/pointwise.h"

#include <limits>

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/pointwise.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

struct Point {
  Vector value, slope;
};

// Written so that NaN stays NaN.
HWY_INLINE Vector Positive(Vector x) { return hn::IfThenZeroElse(x <= Splat(0), x); }

HWY_INLINE Point Relu(Vector x) {
  return {Positive(x), hn::IfThenElseZero(x > Splat(0), Splat(1))};
}

HWY_INLINE Point SquaredRelu(Vector x) { return {Positive(x) * x, Positive(x) * Splat(2)}; }

// x σ(u), given u and du/dx.
HWY_INLINE Point SelfGated(Vector x, Vector u, Vector u_slope) {
  const Vector s = Sigmoid(u);
  return {x * s, hn::MulAdd(x * s, (Splat(1) - s) * u_slope, s)};
}

HWY_INLINE Point Swish(Vector x) { return SelfGated(x, x, Splat(1)); }

// ½ (1 + tanh z) = σ(2z), with z = √(2/π) (x + 0.044715 x³).
HWY_INLINE Point GeluTanh(Vector x) {
  constexpr float kLinear = 1.5957691216F;
  constexpr float kCubic = kLinear * 0.044715F;
  return SelfGated(x, x * Polynomial(x * x, kLinear, kCubic),
                   Polynomial(x * x, kLinear, 3 * kCubic));
}

// x Φ(x), with Φ from Abramowitz and Stegun 26.2.17 (error under 7.5e-8).
HWY_INLINE Point GeluErf(Vector x) {
  const Vector density = Exp(hn::MulAdd(x * Splat(-0.5F), x, Splat(-0.9189385332F)));  // -ln √2π
  const Vector t = Splat(1) / hn::MulAdd(hn::Abs(x), Splat(0.2316419F), Splat(1));
  const Vector tail = density * (t * Polynomial(t, 0.319381530F, -0.356563782F, 1.781477937F,
                                                -1.821255978F, 1.330274429F));
  const Vector below = hn::IfNegativeThenElse(x, tail, Splat(1) - tail);
  return {x * below, hn::MulAdd(x, density, below)};
}

HWY_INLINE Point Elu(Vector x) {
  const Vector e = Exp(x - Positive(x));
  return {Positive(x) + (e - Splat(1)), e};
}

HWY_INLINE Point Logistic(Vector x) {
  const Vector s = Sigmoid(x);
  return {s, s * (Splat(1) - s)};
}

HWY_INLINE Point Softplus(Vector x) {
  return {Positive(x) + hn::Log1p(kFloats, Exp(hn::Neg(hn::Abs(x)))), Sigmoid(x)};
}

HWY_INLINE Point HyperbolicTangent(Vector x) {
  const Vector t = Tanh(x);
  return {t, hn::NegMulAdd(t, t, Splat(1))};
}

HWY_INLINE Point Exponential(Vector x) {
  const Vector e =
      hn::IfThenElse(x > Splat(88), Splat(std::numeric_limits<float>::infinity()), Exp(x));
  return {e, e};
}

// Highway's Log holds only for finite positive numbers; the root's reciprocal marks the others.
HWY_INLINE Point Logarithm(Vector x) {
  const Vector beyond = hn::Sqrt(x) - Splat(1) / hn::Sqrt(x);
  return {hn::IfThenElse(hn::IsFinite(beyond), hn::Log(kFloats, x), beyond), Splat(1) / x};
}

HWY_INLINE Point Reciprocal(Vector x) {
  const Vector r = Splat(1) / x;
  return {r, hn::Neg(r * r)};
}

HWY_INLINE Point InverseSqrt(Vector x) {
  const Vector r = Splat(1) / hn::Sqrt(x);
  return {r, Splat(-0.5F) * r * r * r};
}

HWY_INLINE Point SquareRoot(Vector x) { return {hn::Sqrt(x), Splat(0.5F) / hn::Sqrt(x)}; }

// Highway's sine and cosine hold for |x| up to 39,000.
HWY_INLINE Point Sine(Vector x) {
  Point point;
  hn::SinCos(kFloats, x, point.value, point.slope);
  return point;
}

HWY_INLINE Point Cosine(Vector x) {
  const Point sine = Sine(x);
  return {sine.slope, hn::Neg(sine.value)};
}

HWY_INLINE Point Arctangent(Vector x) {
  return {hn::Atan(kFloats, x), Splat(1) / hn::MulAdd(x, x, Splat(1))};
}

// Abramowitz and Stegun 7.1.26 (error under 1.5e-7), and the series near zero, where that cancels.
HWY_INLINE Point ErrorFunction(Vector x) {
  constexpr float kSlope = 1.1283791671F;  // 2 / √π
  const Vector e = Exp(hn::Neg(x * x));
  const Vector t = Splat(1) / hn::MulAdd(hn::Abs(x), Splat(0.3275911F), Splat(1));
  const Vector tail =
      e * t * Polynomial(t, 0.254829592F, -0.284496736F, 1.421413741F, -1.453152027F, 1.061405429F);
  const Vector near = x * Splat(kSlope) * Polynomial(x * x, 1.0F, -1.0F / 3, 0.1F, -1.0F / 42);
  return {hn::IfThenElse(hn::Abs(x) < Splat(0.25F), near, hn::CopySignToAbs(Splat(1) - tail, x)),
          e * Splat(kSlope)};
}

// Highway's Log1p and Expm1 serve near zero, and the plain forms, which know the limits, beyond.
HWY_INLINE Point LogOnePlus(Vector x) {
  const Point far = Logarithm(x + Splat(1));
  return {hn::IfThenElse(hn::Abs(x) < Splat(0.5F), hn::Log1p(kFloats, x), far.value), far.slope};
}

HWY_INLINE Point ExpMinusOne(Vector x) {
  const Vector e = Exponential(x).value;
  return {hn::IfThenElse(hn::Abs(x) < Splat(0.5F), hn::Expm1(kFloats, x), e - Splat(1)), e};
}

template <Point (*kFunction)(Vector)>
void Map(const float* x, int64_t size, float* y, float* slope) {
  ForEachVector(size, [=](auto place) HWY_ATTR {
    const Point point = kFunction(place.Load(x));
    place.Store(point.value, y);
    if (slope != nullptr) place.Store(point.slope, slope);
  });
}

void Evaluate(Function function, const float* x, int64_t size, float* y, float* slope) {
  switch (function) {
      // clang-format off
    case Function::kRelu:        return Map<Relu>(x, size, y, slope);
    case Function::kSquaredRelu: return Map<SquaredRelu>(x, size, y, slope);
    case Function::kGeluTanh:    return Map<GeluTanh>(x, size, y, slope);
    case Function::kGeluErf:     return Map<GeluErf>(x, size, y, slope);
    case Function::kSwish:       return Map<Swish>(x, size, y, slope);
    case Function::kElu:         return Map<Elu>(x, size, y, slope);
    case Function::kSigmoid:     return Map<Logistic>(x, size, y, slope);
    case Function::kSoftplus:    return Map<Softplus>(x, size, y, slope);
    case Function::kTanh:        return Map<HyperbolicTangent>(x, size, y, slope);
    case Function::kExp:         return Map<Exponential>(x, size, y, slope);
    case Function::kLog:         return Map<Logarithm>(x, size, y, slope);
    case Function::kReciprocal:  return Map<Reciprocal>(x, size, y, slope);
    case Function::kInverseSqrt: return Map<InverseSqrt>(x, size, y, slope);
    case Function::kSqrt:        return Map<SquareRoot>(x, size, y, slope);
    case Function::kSin:         return Map<Sine>(x, size, y, slope);
    case Function::kCos:         return Map<Cosine>(x, size, y, slope);
    case Function::kAtan:        return Map<Arctangent>(x, size, y, slope);
    case Function::kErf:         return Map<ErrorFunction>(x, size, y, slope);
    case Function::kLog1p:       return Map<LogOnePlus>(x, size, y, slope);
    case Function::kExpm1:       return Map<ExpMinusOne>(x, size, y, slope);
      // clang-format on
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(Evaluate);
void Evaluate(Function function, const float* x, int64_t size, float* y, float* slope) {
  HWY_DYNAMIC_DISPATCH(Evaluate)(function, x, size, y, slope);
}

}  // namespace ablate::kernels
#endif
