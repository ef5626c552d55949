#ifndef HARNESS_KERNELS_MATMUL_H_
#define HARNESS_KERNELS_MATMUL_H_

#include <cstdint>
#include <string>
#include <vector>

#include "harness/kernels/bf16.h"
#include "harness/kernels/destination.h"

namespace ablate::kernels {

// Row-major storage with `stride` floats between rows, read as it is or transposed.
struct Matrix {
  const float* data = nullptr;
  int64_t stride = 0;
  bool transposed = false;
  const Bf16* bf16 = nullptr;  // under native bf16, may stand in for `data` in MatMul

  Matrix Transposed() const { return {data, stride, !transposed, bf16}; }

  // The floats from `row` and `column` on, as the matrix is read.
  Matrix From(int64_t row, int64_t column) const {
    return {data + (transposed ? column * stride + row : row * stride + column), stride,
            transposed};
  }
};

// c [m, n] = a [m, k] · b [k, n], by the calling thread's ProductMode.
struct Product {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Matrix a;
  Matrix b;
  Destination c;
  int64_t c_stride = n;
  const float* bias = nullptr;  // [n], for MatMul to add to each row of a c that it overwrites
};

// For sizes that recur: may compile a primitive for them, which the thread then keeps.
void MatMul(const Product& product);

// For sizes that depend on the data, or small products: needs no set-up.
void MatMulOnce(const Product& product);

// oneDNN's names for the implementations of the primitives that this thread has made, one each.
std::vector<std::string> MatMulImplementations();

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_MATMUL_H_
