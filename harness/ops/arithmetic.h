#ifndef HARNESS_OPS_ARITHMETIC_H_
#define HARNESS_OPS_ARITHMETIC_H_

#include <string_view>
#include <vector>

#include "harness/kernels/pointwise.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// Shapes broadcast as in NumPy.
Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);

Tensor operator+(const Tensor& x, double number);
Tensor operator-(double number, const Tensor& x);
Tensor operator*(const Tensor& x, double number);

Tensor Apply(Function function, const Tensor& x);

// Sums over `axis`, which stays, with size 1.
Tensor Sum(const Tensor& x, int axis);

// The sum of everything, as a single number.
Tensor Sum(const Tensor& x);

// A constant.
Tensor Full(const Shape& shape, double value);

// Fixed numbers, which depend on neither the batch nor the length. An exported model calls them
// `name`.
Tensor Constant(std::string_view name, const Shape& shape, const std::vector<double>& values);

// 1 where x is above `threshold`, else 0. A discrete choice, without a gradient.
Tensor Above(const Tensor& x, double threshold);

}  // namespace ablate

#endif  // HARNESS_OPS_ARITHMETIC_H_
