#include "harness/kernels/bf16.h"

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/bf16.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/bf16-inl.h"
#include "harness/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

void RoundToBf16(const float* from, int64_t count, float* to) {
  ForEachVector(count, [&](auto place) HWY_ATTR { place.Store(Rounded(place.Load(from)), to); });
}

void ConvertToBf16(const float* from, int64_t count, Bf16* to) {
  PairColumns(from, 0, 1, count, 1, reinterpret_cast<float*>(to), 0);
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(RoundToBf16);
void RoundToBf16(const float* from, int64_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(RoundToBf16)(from, count, to);
}

HWY_EXPORT(ConvertToBf16);
void ConvertToBf16(const float* from, int64_t count, Bf16* to) {
  HWY_DYNAMIC_DISPATCH(ConvertToBf16)(from, count, to);
}

}  // namespace ablate::kernels
#endif
