#include "harness/ops/noise.h"

#include "harness/kernels/arithmetic.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

void FillKeys(const Shape& shape, int axis, Random random, int32_t*& next) {
  if (axis == shape.rank()) {
    *next++ = static_cast<int32_t>(random.Bits());
    return;
  }
  for (int64_t i = 0; i < shape[axis]; ++i) FillKeys(shape, axis + 1, random.Fork(i), next);
}

Tensor Noise(const Shape& shape, double dropout, const NoiseSource& source) {
  CHECK_SHAPES(shape.rank() >= 2, "noise of shape ", shape);
  if (source.steady) return Full(shape, dropout > 0 ? 1 / (1 - dropout) : 0.5);
  const Op op("noise");
  const Indices keys = NoiseKeys(shape.Without(-1), source);
  return Tensor::Filled(shape, [&](std::span<float> y) {
    kernels::KeyedNoise(keys.data(), keys.size(), shape[-1], dropout, y.data());
  });
}

}  // namespace

Indices NoiseKeys(const Shape& shape, const NoiseSource& source) {
  return Indices::Filled(shape, [&](std::span<int32_t> keys) {
    int32_t* next = keys.data();
    for (int64_t row = 0; row < shape[0]; ++row) {
      FillKeys(shape, 1, source.random.Fork(source.first_row + row), next);
    }
  });
}

Tensor UniformNoise(const Shape& shape, const NoiseSource& source) {
  if (IsRecording())
    return Record("uniform_noise", [&] { return UniformNoise(shape, source); }, shape);
  return Noise(shape, 0, source);
}

Tensor Drop(const Tensor& x, double rate, const NoiseSource& source) {
  if (rate == 0) return x;
  if (IsRecording()) return Record("drop", [&] { return Drop(x, rate, source); }, x, rate);
  return x * Noise(x.shape(), rate, source);
}

Tensor DropIf(bool training, const Tensor& x, double rate, const NoiseSource& source) {
  if (IsRecording() && rate > 0) return Record("dropout", [&] { return x; }, x, rate);
  return training ? Drop(x, rate, source) : x;
}

}  // namespace ablate
