#ifndef HARNESS_OPS_MATMUL_H_
#define HARNESS_OPS_MATMUL_H_

#include "harness/tensor/tensor.h"

namespace ablate {

// x [..., in] · w [in, out] + bias [out], if there is one.
Tensor MatMul(const Tensor& x, const Tensor& w, const Tensor& bias = {});

// x [..., in] · w [out, in]ᵀ
Tensor MatMulTransposed(const Tensor& x, const Tensor& w);

struct Transposes {
  bool a = false;
  bool b = false;
};

// a [..., m, k] · b [..., k, n], after the transposes. The leading axes broadcast.
Tensor BatchMatMul(const Tensor& a, const Tensor& b, Transposes transposes = {});

}  // namespace ablate

#endif  // HARNESS_OPS_MATMUL_H_
