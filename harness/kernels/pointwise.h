#ifndef HARNESS_KERNELS_POINTWISE_H_
#define HARNESS_KERNELS_POINTWISE_H_

#include <cstdint>

namespace ablate {

// Functions of one number.
enum class Function : uint8_t {
  kRelu,
  kSquaredRelu,
  kGeluTanh,
  kGeluErf,
  kSwish,
  kElu,
  kSigmoid,
  kSoftplus,
  kTanh,
  kExp,
  kLog,
  kReciprocal,
  kInverseSqrt,
  kSqrt,
  kSin,
  kCos,
  kAtan,
  kErf,
  kLog1p,
  kExpm1,
};

namespace kernels {

// y = f(x), and slope = f'(x) unless `slope` is null.
void Evaluate(Function function, const float* x, int64_t size, float* y, float* slope);

}  // namespace kernels
}  // namespace ablate

#endif  // HARNESS_KERNELS_POINTWISE_H_
