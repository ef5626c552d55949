#ifndef HARNESS_KERNELS_PRODUCT_MODE_H_
#define HARNESS_KERNELS_PRODUCT_MODE_H_

#include <cstdint>
#include <utility>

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

  bool rounds() const { return precision == Precision::kBf16; }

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
