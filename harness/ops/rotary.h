#ifndef HARNESS_OPS_ROTARY_H_
#define HARNESS_OPS_ROTARY_H_

#include <cstdint>
#include <vector>

#include "harness/tensor/tensor.h"

namespace ablate {

// Rotates each pair (2m, 2m + 1) of x [batch, length, heads, width] by a constant angle. The tables
// [length, width] hold (cos, cos) and (-sin, sin) for each pair.
Tensor RotatePairs(const Tensor& x, const Array<float>& cosines, const Array<float>& sines);

// The same by the angle t · speeds[m] at position t, for t below `length`.
class Rotations {
 public:
  Rotations(int64_t length, std::vector<double> speeds);

  // x starts at position `offset`.
  Tensor operator()(const Tensor& x, int64_t offset) const;

 private:
  int64_t length_;
  std::vector<double> speeds_;
  std::vector<float> cosines_, sines_;
};

// A table [length, width] whose channels 2m and 2m + 1 hold the sine and the cosine of
// (t - centre) · speeds[m] in row t; or, without `cosines`, both the sine.
class Sinusoids {
 public:
  Sinusoids(int64_t length, int64_t width, std::vector<double> speeds, double centre, bool cosines);

  Tensor Rows(int64_t first, int64_t count) const;

 private:
  Shape shape_;
  std::vector<double> speeds_;
  double centre_;
  bool cosines_;
  std::vector<float> table_;
};

}  // namespace ablate

#endif  // HARNESS_OPS_ROTARY_H_
