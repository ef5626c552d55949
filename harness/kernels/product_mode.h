#ifndef HARNESS_KERNELS_PRODUCT_MODE_H_
#define HARNESS_KERNELS_PRODUCT_MODE_H_

#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "harness/kernels/bf16.h"
#include "harness/kernels/platform.h"

namespace ablate {

// Of the operands of matrix products. Sums are always in fp32.
enum class Precision : uint8_t { kFp32, kBf16 };

namespace kernels {

// How a thread multiplies.
struct ProductMode {
  Precision precision = Precision::kFp32;

  // Above 0, a few rows are being decoded, which takes as long as reading the weights does. So many
  // threads then share that reading. Their number does not change the bits.
  int streaming_threads = 0;

  // Numbers that every shard multiplies by, and the same already converted.
  std::span<const float> weights;
  const Bf16* bf16_weights = nullptr;

  bool rounds() const { return precision == Precision::kBf16; }

  // With the processor's bf16 instructions, and not by rounding floats.
  bool native_bf16() const { return rounds() && HasBf16Products(); }

  // Null unless `values` are among `weights`.
  const Bf16* ConvertedWeights(const float* values) const {
    const std::less<> before;
    if (before(values, weights.data()) || !before(values, weights.data() + weights.size())) {
      return nullptr;
    }
    return bf16_weights + (values - weights.data());
  }

  static ProductMode& Current() {
    thread_local ProductMode mode;
    return mode;
  }
};

class ScopedProductMode {
 public:
  explicit ScopedProductMode(ProductMode mode)
      : outer_(std::exchange(ProductMode::Current(), mode)) {}
  ScopedProductMode(const ScopedProductMode&) = delete;
  ScopedProductMode& operator=(const ScopedProductMode&) = delete;
  ~ScopedProductMode() { ProductMode::Current() = outer_; }

 private:
  ProductMode outer_;
};

}  // namespace kernels
}  // namespace ablate

#endif  // HARNESS_KERNELS_PRODUCT_MODE_H_
