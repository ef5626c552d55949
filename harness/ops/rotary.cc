#include "harness/ops/rotary.h"

#include <cmath>
#include <utility>

#include "harness/kernels/arithmetic.h"
#include "harness/ops/layout.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {

Tensor RotatePairs(const Tensor& x, const Array<float>& cosines, const Array<float>& sines) {
  const Shape table = {x.dim(1), x.dim(3)};
  CHECK_SHAPES(x.dim(3) % 2 == 0 && cosines.shape() == table && sines.shape() == table,
               "rotate_pairs of ", x.shape(), " by ", cosines.shape());
  const Op op("rotate_pairs");
  const auto rotate = [cosines, sines, shape = x.shape()](float direction, const float* from,
                                                          kernels::Destination to) {
    kernels::Rotate({shape[0], shape[1], shape[2], shape[3], cosines.data(), sines.data()},
                    direction, from, to);
  };
  const Tensor y = Tensor::Empty(x.shape());
  if (op.computes()) rotate(1, x.data(), {y.data()});
  return op.Result(
      y, {x}, [rotate, dx = x.gradient()](const float* dy) { rotate(-1, dy, dx.ForWriting()); });
}

Rotations::Rotations(int64_t length, std::vector<double> speeds)
    : length_(length), speeds_(std::move(speeds)) {
  for (int64_t t = 0; t < length; ++t) {
    for (const double speed : speeds_) {
      const double angle = t * speed;
      cosines_.insert(cosines_.end(), 2, std::cos(angle));
      sines_.push_back(-std::sin(angle));
      sines_.push_back(std::sin(angle));
    }
  }
}

Tensor Rotations::operator()(const Tensor& x, int64_t offset) const {
  if (IsRecording()) {
    const Tensor table = Record("rotations", [&] { return Tensor::Empty({1}); }, length_, speeds_);
    return Record("rotate_pairs", [&] { return (*this)(x, offset); }, x, table);
  }
  const Shape shape = {x.dim(1), x.dim(3)};
  const int64_t start = offset * x.dim(3);
  return RotatePairs(x, Tensor::Borrowed(shape, &cosines_[start]),
                     Tensor::Borrowed(shape, &sines_[start]));
}

Sinusoids::Sinusoids(int64_t length, int64_t width, std::vector<double> speeds, double centre,
                     bool cosines)
    : shape_{length, width}, speeds_(std::move(speeds)), centre_(centre), cosines_(cosines) {
  for (int64_t t = 0; t < length; ++t) {
    for (int64_t channel = 0; channel < width; ++channel) {
      const double angle = (t - centre) * speeds_[channel / 2];
      table_.push_back(cosines && channel % 2 == 1 ? std::cos(angle) : std::sin(angle));
    }
  }
}

Tensor Sinusoids::Rows(int64_t first, int64_t count) const {
  if (!IsRecording()) return Tensor::Borrowed({count, shape_[1]}, &table_[first * shape_[1]]);
  const Tensor table = Record(
      "sinusoids", [&] { return Tensor::Empty(shape_); }, shape_[0], shape_[1], speeds_, centre_,
      !cosines_);
  return Slice(table, 0, first, count);
}

}  // namespace ablate
