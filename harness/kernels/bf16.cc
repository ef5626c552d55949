#include "harness/kernels/bf16.h"

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/bf16.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

void RoundToBf16(const float* from, int64_t count, float* to) {
  const hn::Rebind<hwy::bfloat16_t, decltype(kFloats)> halves;
  ForEachVector(count, [&](auto place) HWY_ATTR {
    place.Store(hn::PromoteTo(kFloats, hn::DemoteTo(halves, place.Load(from))), to);
  });
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(RoundToBf16);
void RoundToBf16(const float* from, int64_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(RoundToBf16)(from, count, to);
}

}  // namespace ablate::kernels
#endif
