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

void ConvertRowsToBf16(const float* from, int64_t stride, int64_t rows, int64_t columns, Bf16* to) {
  const bool is_dense = stride == columns && columns % 2 == 0;
  PairColumns(from, stride, is_dense ? 1 : rows, is_dense ? rows * columns : columns, 1,
              reinterpret_cast<float*>(to), (columns + 1) / 2);
}

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ablate::kernels {

HWY_EXPORT(RoundToBf16);
void RoundToBf16(const float* from, int64_t count, float* to) {
  HWY_DYNAMIC_DISPATCH(RoundToBf16)(from, count, to);
}

HWY_EXPORT(ConvertRowsToBf16);
void ConvertRowsToBf16(const float* from, int64_t stride, int64_t rows, int64_t columns, Bf16* to) {
  HWY_DYNAMIC_DISPATCH(ConvertRowsToBf16)(from, stride, rows, columns, to);
}

void ConvertToBf16(const float* from, int64_t count, Bf16* to) {
  ConvertRowsToBf16(from, count, 1, count, to);
}

}  // namespace ablate::kernels
#endif
