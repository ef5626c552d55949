#include "harness/kernels/adamw.h"

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/adamw.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

float MergeGradients(float* gradient, const float* other, int64_t size) {
  Vector squares = Splat(0);
  ForEachVector(size, [&](auto place) HWY_ATTR {
    Vector g = place.Load(gradient);
    if (other != nullptr) {
      g += place.Load(other);
      place.Store(g, gradient);
    }
    squares += g * g;
  });
  return SumOf(squares);
}

void AdamW(const AdamWStep& step, const float* gradient, int64_t size, float* values, float* m,
           float* v) {
  const AdamWStep s = step;  // a copy, which stores cannot alias
  ForEachVector(size, [&](auto place) HWY_ATTR {
    const Vector g = place.Load(gradient);
    const Vector mean = hn::MulAdd(Splat(s.beta1), place.Load(m), Splat(1 - s.beta1) * g);
    const Vector square = hn::MulAdd(Splat(s.beta2), place.Load(v), Splat(1 - s.beta2) * g * g);
    const Vector root = hn::MulAdd(hn::Sqrt(square), Splat(s.root_correction), Splat(s.epsilon));
    place.Store(mean, m);
    place.Store(square, v);
    place.Store(hn::NegMulAdd(Splat(s.step_size), mean / root, Splat(s.keep) * place.Load(values)),
                values);
  });
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(MergeGradients);
float MergeGradients(float* gradient, const float* other, int64_t size) {
  return HWY_DYNAMIC_DISPATCH(MergeGradients)(gradient, other, size);
}

HWY_EXPORT(AdamW);
void AdamW(const AdamWStep& step, const float* gradient, int64_t size, float* values, float* m,
           float* v) {
  HWY_DYNAMIC_DISPATCH(AdamW)(step, gradient, size, values, m, v);
}

}  // namespace ablate::kernels
#endif
