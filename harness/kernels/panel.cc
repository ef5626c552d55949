// MultiplyPanel, compiled once for all the kernels that include panel-inl.h.

#include "harness/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/kernels/panel.cc"
#include "hwy/foreach_target.h"

#include "harness/kernels/panel-inl.h"
#include "harness/kernels/register_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

template <int kVectors, bool kPaired, Layout kLayout>
HWY_NOINLINE void MultiplyRows(const PanelProduct& product) {
  PanelProduct p = product;  // a copy, which stores cannot alias
  p.bias = nullptr;
  constexpr int kRows = kVectors == 2 ? kTileRows : 8;
  for (; FillsTile<kRows>(p.rows); p = WithoutRows(p, kRows)) {
    MultiplyTile<kLayout, kRows, kVectors, kPaired>(p);
  }
  for (; p.rows >= 4; p = WithoutRows(p, 4)) MultiplyTile<kLayout, 4, kVectors, kPaired>(p);
  for (; p.rows > 0; p = WithoutRows(p, 1)) MultiplyTile<kLayout, 1, kVectors, kPaired>(p);
}

template <int kVectors, bool kPaired>
void MultiplyPanel(const PanelProduct& p) {
  if (p.b_step == kPanel) {
    if (p.a_depth_step == 1) return MultiplyRows<kVectors, kPaired, Layout::kRows>(p);
    if (p.a_row_step == 1) return MultiplyRows<kVectors, kPaired, Layout::kColumns>(p);
  }
  MultiplyRows<kVectors, kPaired, Layout::kAny>(p);
}

template void MultiplyPanel<1, false>(const PanelProduct&);
template void MultiplyPanel<2, false>(const PanelProduct&);
#if HWY_TARGET == HWY_AVX3
template void MultiplyPanel<1, true>(const PanelProduct&);
template void MultiplyPanel<2, true>(const PanelProduct&);
#endif

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
