#include "harness/kernels/weighted_sum.h"

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/weighted_sum.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

void SumTerms(const WeightedSum& sum, float* y) {
  const WeightedSum p = sum;  // a copy, which stores cannot alias
  const float* weights = p.weights;
  for (int64_t at = 0; at < p.rows * p.width; at += p.width, weights += p.terms.size()) {
    ForEachVector(p.width, [&](auto place) HWY_ATTR {
      Vector total = Splat(0);
      for (size_t i = 0; i < p.terms.size(); ++i) {
        total = hn::MulAdd(Splat(weights[i]), place.Load(p.terms[i] + at), total);
      }
      place.Store(total, y + at);
    });
  }
}

void SumTermsBackward(const WeightedSum& sum, int64_t i, const float* dy, Destination dterm,
                      float* dweights) {
  const WeightedSum p = sum;
  const float* term = p.terms[i];
  for (int64_t at = 0; at < p.rows * p.width; at += p.width, i += std::ssize(p.terms)) {
    const Vector weight = Splat(p.weights[i]);
    Vector dot = Splat(0);
    ForEachVector(p.width, [&](auto place) HWY_ATTR {
      const Vector given = place.Load(dy + at);
      dot = hn::MulAdd(given, place.Load(term + at), dot);
      if (dterm.data != nullptr) place.Write(given * weight, dterm.data + at, dterm.accumulate);
    });
    if (dweights != nullptr) dweights[i] += SumOf(dot);
  }
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(SumTerms);
void SumTerms(const WeightedSum& sum, float* y) { HWY_DYNAMIC_DISPATCH(SumTerms)(sum, y); }

HWY_EXPORT(SumTermsBackward);
void SumTermsBackward(const WeightedSum& sum, int64_t i, const float* dy, Destination dterm,
                      float* dweights) {
  HWY_DYNAMIC_DISPATCH(SumTermsBackward)(sum, i, dy, dterm, dweights);
}

}  // namespace ablate::kernels
#endif
