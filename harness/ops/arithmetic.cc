#include "harness/ops/arithmetic.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "harness/kernels/combine.h"
#include "harness/ops/strided.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/op.h"

namespace ablate {
namespace {

using strided::Everywhere;
using strided::kOne;
using strided::Over;
using strided::View;

// Gives a broadcast input of shape `own` its gradient scale · dy · factor, summed where it repeats.
void PassBack(const Gradient& gradient, const Shape& own, const Shape& whole, const float* dy,
              const View& factor, float scale) {
  if (!gradient) return;
  const auto [data, accumulate] = own.size() == whole.size()
                                      ? gradient.ForWriting()
                                      : kernels::Destination{gradient.ForAdding(), true};
  strided::Multiply(whole, Over(dy, whole), factor, scale, Over(data, own, whole), accumulate);
}

std::string_view NameOf(Function function) {
  // In Function's order.
  constexpr std::array<std::string_view, 20> kNames = {
      "relu",     "squared_relu", "gelu_tanh", "gelu", "silu",       "elu",   "sigmoid",
      "softplus", "tanh",         "exp",       "log",  "reciprocal", "rsqrt", "sqrt",
      "sin",      "cos",          "atan",      "erf",  "log1p",      "expm1"};
  return kNames[static_cast<size_t>(function)];
}

// a + scale · b
Tensor AddScaled(const Tensor& a, const Tensor& b, float scale) {
  const Op op("add");
  const Shape shape = strided::Broadcast(a.shape(), b.shape(), "add");
  const Tensor y = Tensor::Empty(shape);
  if (op.computes()) {
    strided::Add(shape, Over(a.data(), a.shape(), shape), Over(b.data(), b.shape(), shape), scale,
                 Over(y.data(), shape));
  }
  return op.Result(y, {a, b},
                   [=, da = a.gradient(), a_shape = a.shape(), db = b.gradient(),
                    b_shape = b.shape()](const float* dy) {
                     PassBack(da, a_shape, shape, dy, Everywhere(kOne), 1);
                     PassBack(db, b_shape, shape, dy, Everywhere(kOne), scale);
                   });
}

// shift + scale · x
Tensor Affine(const Tensor& x, float scale, float shift) {
  const Op op("scale");
  const Shape shape = x.shape();
  const Tensor y = Tensor::Empty(shape);
  if (op.computes()) {
    strided::Add(shape, Everywhere(shift), Over(x.data(), shape), scale, Over(y.data(), shape));
  }
  return op.Result(y, {x}, [=, dx = x.gradient()](const float* dy) {
    PassBack(dx, shape, shape, dy, Everywhere(kOne), scale);
  });
}

Tensor SumTo(const Tensor& x, const Shape& shape) {
  const Op op("sum");
  const Shape whole = x.shape();
  const Tensor y = Full(shape, 0);
  if (op.computes())
    strided::Copy(whole, Over(x.data(), whole), Over(y.data(), shape, whole), true);
  return op.Result(y, {x}, [=, dx = x.gradient()](const float* dy) {
    const auto [data, accumulate] = dx.ForWriting();
    strided::Copy(whole, Over(dy, shape, whole), Over(data, whole), accumulate);
  });
}

// Its value, which the next product keeps anyway, tells its slope.
Tensor Relu(const Op& op, const Tensor& x) {
  const Tensor y = Tensor::Empty(x.shape());
  if (op.computes()) kernels::Evaluate(Function::kRelu, x.data(), x.size(), y.data(), nullptr);
  return op.Result(y, {x}, [y, dx = x.gradient()](const float* dy) {
    kernels::Combine({Operator::kSelect, y.data(), dy, y.data()}, y.size(), dx.ForWriting());
  });
}

}  // namespace

Tensor operator+(const Tensor& a, const Tensor& b) {
  if (IsRecording()) return Record("add", [&] { return a + b; }, a, b);
  return AddScaled(a, b, 1);
}

Tensor operator-(const Tensor& a, const Tensor& b) {
  if (IsRecording()) return Record("subtract", [&] { return a - b; }, a, b);
  return AddScaled(a, b, -1);
}

Tensor operator/(const Tensor& a, const Tensor& b) {
  if (IsRecording()) return Record("divide", [&] { return a / b; }, a, b);
  return a * Apply(Function::kReciprocal, b);
}

Tensor operator*(const Tensor& a, const Tensor& b) {
  if (IsRecording()) return Record("multiply", [&] { return a * b; }, a, b);
  const Op op("multiply");
  const Shape shape = strided::Broadcast(a.shape(), b.shape(), "multiply");
  const View a_view = Over(a.data(), a.shape(), shape);
  const View b_view = Over(b.data(), b.shape(), shape);
  const Tensor y = Tensor::Empty(shape);
  if (op.computes()) strided::Multiply(shape, a_view, b_view, 1, Over(y.data(), shape), false);
  return op.Result(y, {a, b}, [=](const float* dy) {
    PassBack(a.gradient(), a.shape(), shape, dy, b_view, 1);
    PassBack(b.gradient(), b.shape(), shape, dy, a_view, 1);
  });
}

Tensor operator+(const Tensor& x, double number) {
  if (IsRecording()) return Record("add", [&] { return x + number; }, x, number);
  return Affine(x, 1, number);
}

Tensor operator-(double number, const Tensor& x) {
  if (IsRecording()) return Record("subtract", [&] { return number - x; }, number, x);
  return Affine(x, -1, number);
}

Tensor operator*(const Tensor& x, double number) {
  if (IsRecording()) return Record("multiply", [&] { return x * number; }, x, number);
  return number == 1 ? x : Affine(x, number, 0);
}

// The slope is found with the value, while their common terms are in registers, and x is let go.
Tensor Apply(Function function, const Tensor& x) {
  if (IsRecording()) return Record(NameOf(function), [&] { return Apply(function, x); }, x);
  const Op op("pointwise");
  const Shape shape = x.shape();
  const bool freezes_kink = function == Function::kRelu && op.freezes();
  if (function == Function::kRelu && !freezes_kink) return Relu(op, x);
  const Tensor y = Tensor::Empty(shape);
  const Tensor slope = op.Differentiates({x}) || freezes_kink ? Tensor::Empty(shape) : Tensor();
  if (op.computes()) kernels::Evaluate(function, x.data(), x.size(), y.data(), slope.data());
  if (freezes_kink) {
    op.Freeze(slope.values());
    strided::Multiply(shape, Over(x.data(), shape), Over(slope.data(), shape), 1,
                      Over(y.data(), shape), false);
  }
  return op.Result(y, {x}, [shape, slope, dx = x.gradient()](const float* dy) {
    PassBack(dx, shape, shape, dy, Over(slope.data(), shape), 1);
  });
}

Tensor Sum(const Tensor& x, int axis) {
  if (IsRecording()) return Record("sum", [&] { return Sum(x, axis); }, x, axis);
  return SumTo(x, x.shape().With(axis, 1));
}

Tensor Sum(const Tensor& x) {
  if (IsRecording()) return Record("total", [&] { return Sum(x); }, x);
  return SumTo(x, {});
}

Tensor Full(const Shape& shape, double value) {
  if (IsRecording()) return Record("full", [&] { return Full(shape, value); }, shape, value);
  return Tensor::Filled(
      shape, [=](std::span<float> y) { std::ranges::fill(y, static_cast<float>(value)); });
}

Tensor Constant(std::string_view name, const Shape& shape, const std::vector<double>& values) {
  CHECK_SHAPES(shape.size() == std::ssize(values), values.size(), " numbers for ", shape);
  if (IsRecording())
    return Record("constant", [&] { return Constant(name, shape, values); }, name, shape, values);
  return Tensor::Filled(shape, [&](std::span<float> y) { std::ranges::copy(values, y.begin()); });
}

Tensor Above(const Tensor& x, double threshold) {
  if (IsRecording()) return Record("less", [&] { return Above(x, threshold); }, threshold, x);
  const Op op("above");
  return Tensor::Filled(x.shape(), [&](std::span<float> y) {
    std::ranges::transform(x.values(), y.begin(), [=](float v) { return v > threshold ? 1 : 0; });
    op.Freeze(y);
  });
}

}  // namespace ablate
