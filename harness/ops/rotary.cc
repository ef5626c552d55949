#include "harness/ops/rotary.h"

#include "harness/kernels/arithmetic.h"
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

}  // namespace ablate
