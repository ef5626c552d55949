// Panel products in the thread's precision: on floats, on rounded floats, or on pairs of bf16.

#if defined(HARNESS_KERNELS_PANEL_OPERANDS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HARNESS_KERNELS_PANEL_OPERANDS_INL_H_
#undef HARNESS_KERNELS_PANEL_OPERANDS_INL_H_
#else
#define HARNESS_KERNELS_PANEL_OPERANDS_INL_H_
#endif

#include <cstdint>

#include "harness/kernels/bf16-inl.h"
#include "harness/kernels/panel-inl.h"
#include "harness/kernels/product_mode.h"

HWY_BEFORE_NAMESPACE();
namespace ablate::kernels::HWY_NAMESPACE {

template <typename Float>
struct Rows {
  Float* data = nullptr;
  int64_t step = 0;

  Float* operator[](int64_t row) const { return data + row * step; }
  Rows<const float> ToRead() const { return {data, step}; }
};

// Which of a stored matrix's indices a product sums over.
enum class Depth : uint8_t { kColumns, kRows };

class PanelOperands {
 public:
  bool rounds() const { return rounds_; }
  bool paired() const { return kTargetPairs && paired_; }

  // The floats that an operand takes along a depth of `size`.
  int64_t Stored(int64_t size) const { return paired() ? (size + 1) / 2 : size; }

  // Makes an operand of scale · from [rows, columns]. `to` may be `from`.
  Rows<const float> Make(Depth depth, Rows<const float> from, int64_t rows, int64_t columns,
                         Rows<float> to, float scale = 1) const {
    if (paired()) {
      (depth == Depth::kColumns ? PairColumns : PairRows)(from.data, from.step, rows, columns,
                                                          scale, to.data, to.step);
    } else if (rounds_) {
      for (int64_t r = 0; r < rows; ++r) {
        ForEachVector(columns, [&](auto place) HWY_ATTR {
          place.Store(Rounded(place.Load(from[r]) * Splat(scale)), to[r]);
        });
      }
    } else if (from.data != to.data || scale != 1) {
      CopyRows(from.data, from.step, rows, columns, scale, to.data, to.step);
    }
    return to.ToRead();
  }

  // `p.depth` is that of the floats. Up to kLanes `columns` take half the time of a whole panel.
  void Multiply(PanelProduct p, int64_t columns = kPanel) const {
    p.depth = Stored(p.depth);
    if (paired()) {
      columns > kLanes ? MultiplyPanel<2, kTargetPairs>(p) : MultiplyPanel<1, kTargetPairs>(p);
    } else {
      columns > kLanes ? MultiplyPanel<2>(p) : MultiplyPanel<1>(p);
    }
  }

 private:
  bool rounds_ = ProductMode::Current().rounds();
  bool paired_ = ProductMode::Current().native_bf16();
};

}  // namespace ablate::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // HARNESS_KERNELS_PANEL_OPERANDS_INL_H_
