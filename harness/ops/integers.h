#ifndef HARNESS_OPS_INTEGERS_H_
#define HARNESS_OPS_INTEGERS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "harness/tensor/tensor.h"

namespace ablate {

// Arithmetic on ids, lengths and positions. Shapes broadcast, and truth is 1 or 0.

// Indices, or one number.
struct Integers {
  // NOLINTBEGIN(google-explicit-constructor)
  Integers(Indices given) : array(std::move(given)) {}
  Integers(int64_t given) : number(given) {}
  // NOLINTEND(google-explicit-constructor)

  Indices array;
  int64_t number = 0;
};

// [count]: first, first + 1 and so on.
Indices Arange(int64_t count, int64_t first = 0);

Indices operator+(const Indices& a, const Integers& b);
Indices operator-(const Indices& a, const Integers& b);
Indices operator*(const Indices& a, const Integers& b);
Indices operator/(const Indices& a, int64_t divisor);  // rounded down; the divisor is above 0
Indices operator<(const Indices& a, const Integers& b);
Indices operator>=(const Indices& a, const Integers& b);
Indices Min(const Indices& a, const Integers& b);
Indices Abs(const Indices& x);
Indices Where(const Indices& condition, const Integers& a, const Integers& b);
Indices Expand(const Indices& x, const Shape& shape);

// How many of the rising `edges` each number has reached.
Indices Bucketize(const Indices& x, const std::vector<double>& edges);

// (a · a_factor xor b · b_factor) mod count, in 64 bits.
Indices HashPairs(const Indices& a, const Indices& b, int64_t a_factor, int64_t b_factor,
                  int64_t count);

// x [count] → [factors, count]: each factor times each number, rounded once.
Tensor Multiples(const std::vector<double>& factors, const Indices& x);

Tensor ToFloats(const Indices& x);
Indices ToIndices(const Tensor& x);  // rounded towards zero

}  // namespace ablate

#endif  // HARNESS_OPS_INTEGERS_H_
