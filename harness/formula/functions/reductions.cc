#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <ranges>

#include "harness/formula/call.h"
#include "harness/formula/types.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/cumulative.h"
#include "harness/ops/indexing.h"
#include "harness/ops/norm.h"
#include "harness/ops/softmax.h"

namespace ablate::formula {
namespace {

using Axes = std::vector<int>;
using AlongLast = Tensor (*)(const Tensor&);

// These keep the axes, with size 1.
Tensor SumOver(const Tensor& x, const Axes& axes) {
  Tensor sum = x;
  for (const int axis : std::views::reverse(axes)) sum = Sum(sum, axis);
  return sum;
}

Tensor MeanOver(const Tensor& x, const Axes& axes) {
  const Tensor sum = SumOver(x, axes);
  return sum * (static_cast<double>(sum.size()) / static_cast<double>(x.size()));
}

Tensor Over(AlongLast op, Tensor x, const Axes& axes) {
  for (const int axis : axes) x = MoveAxis(op(MoveAxis(x, axis, -1)), -1, axis);
  return x;
}

Indices Greatest(const Tensor& x) { return ArgMax(x).Reshaped(x.shape().With(-1, 1)); }
Tensor MaxOfRows(const Tensor& x) { return Pick(x, Greatest(x)); }
Tensor MinOfRows(const Tensor& x) { return Pick(x, Greatest(x.Detached() * -1)); }

Tensor PlaceOfMax(const Tensor& x) {
  const Indices places = Greatest(x);
  return Tensor::Filled(places.shape(),
                        [&](std::span<float> y) { std::ranges::copy(places.values(), y.begin()); });
}
Tensor PlaceOfMin(const Tensor& x) { return PlaceOfMax(x.Detached() * -1); }

// Equals share the gradient, as in PyTorch's amax.
template <AlongLast kOfRows>
Tensor ExtremeOver(const Tensor& x, const Axes& axes) {
  const Lazy extreme(Over(kOfRows, x.Detached(), axes));
  const Tensor chosen = Equal(Lazy(x), extreme).Evaluate();
  const Lazy sum(SumOver(Where(Lazy(chosen), Lazy(x), 0).Evaluate(), axes));
  const Lazy mean = sum / Lazy(SumOver(chosen, axes));
  // The mean of equal floats may be rounded.
  const Lazy fixed(mean.Evaluate().Detached());
  return (mean + Where(Equal(fixed, extreme), 0, extreme - fixed)).Evaluate();
}

Tensor Kept(const Tensor& y, const Axes& axes, bool keep) {
  Shape shape = y.shape();
  for (const int axis : std::views::reverse(axes)) shape = keep ? shape : shape.Without(axis);
  return y.Reshaped(shape);
}

// For the parameters (x, dim, keepdim).
template <Tensor (*kReduce)(const Tensor&, const Axes&)>
Value Reduce(Call& c) {
  const Tensor x = c.Input(0);
  const Axes axes = c.Axes(1, x.shape());
  return Kept(kReduce(x, axes), axes, c.Flag(2));
}

template <AlongLast kOp>
Tensor OverEach(const Tensor& x, const Axes& axes) {
  return Over(kOp, x, axes);
}

// For the parameters (x, dim).
template <AlongLast kOp>
Value Along(Call& c) {
  const Tensor x = c.Input(0);
  return Over(kOp, x, {c.Axis(1, x.shape())});
}

template <AlongLast kPlace>
Value PlaceAlong(Call& c) {
  const Tensor x = c.Input(0);
  const Axes axes = {c.Axis(1, x.shape())};
  return Kept(Over(kPlace, x, axes), axes, c.Flag(2));
}

template <Lazy (*kOfTwo)(const Lazy&, const Lazy&), AlongLast kValue, AlongLast kPlace>
Value Extreme(Call& c) {
  if (ComparesTwo(c)) {
    if (c.Has(2)) c.Fail("it compares two values at a time");
    return kOfTwo(c.Operand(0), c.Operand(1));
  }
  if (!c.Has(1)) return Reduce<ExtremeOver<kValue>>(c);
  return Tuple{{Reduce<OverEach<kValue>>(c), PlaceAlong<kPlace>(c)}};
}

Tensor Variance(Call& c) {
  const Tensor x = c.Input(0);
  const bool flag_first = c[1].type == Type::kTruth;  // x.var(False) is x.var(unbiased=False)
  Axes axes(x.shape().rank());
  std::iota(axes.begin(), axes.end(), 0);
  if (flag_first) c.WorksAlong(x.size());
  if (!flag_first) axes = c.Axes(1, x.shape());
  const Lazy deviation = Lazy(x) - Lazy(MeanOver(x, axes));
  const Tensor sum = SumOver((deviation * deviation).Evaluate(), axes);
  const double correction = c.Has(4) ? c.Number(4) : c.Flag(flag_first ? 1 : 2) ? 1 : 0;
  const double count = static_cast<double>(x.size()) / static_cast<double>(sum.size());
  return Kept(sum * (1 / std::max(0.0, count - correction)), axes, c.Flag(3));
}

// x ** (1 / p), whose gradient at 0 is 0, as for PyTorch's norms.
Lazy Root(const Tensor& x, double p) {
  const Lazy is_zero = Equal(Lazy(x), 0);
  return Where(is_zero, 0, Power(Lazy(x) + is_zero, 1 / p));
}

Tensor VectorNorm(const Call& c, const Tensor& x, const Axes& axes) {
  const bool frobenius =
      !c.Has(1) || (c[1].As<std::string_view>() != nullptr && c.Text(1) == "fro");
  const double p = frobenius ? 2 : c.Number(1);
  if (!(p > 0)) c.Fail("'p' must be above 0");
  if (std::isinf(p)) return ExtremeOver<MaxOfRows>(Abs(Lazy(x)).Evaluate(), axes);
  return Root(SumOver(Power(p == 2 ? Lazy(x) : Abs(Lazy(x)), p).Evaluate(), axes), p).Evaluate();
}

// For the parameters (x, p, dim, keepdim).
Value LengthAlong(Call& c) {
  const Axes axes = c.Axes(2, c.Input(0).shape());
  return Kept(VectorNorm(c, c.Input(0), axes), axes, c.Flag(3));
}

Value LinalgNorm(Call& c) {
  if (c[1].IsNumber() && c.Axes(2, c.Input(0).shape()).size() > 1) {
    c.Fail(
        "with 'ord' and more than one axis this is a matrix norm, such as the spectral one, which "
        "we lack; linalg.vector_norm treats all the numbers as one vector");
  }
  return LengthAlong(c);
}

Value Normalize(Call& c) {
  const Tensor x = c.Input(0);
  const Lazy length(VectorNorm(c, x, c.Axes(2, x.shape())));
  return Lazy(x) * (1 / Where(length < c.Number(3), c.Number(3), length));
}

// For the parameters (x, normalized_shape, weight, ...).
Value Standardize(Call& c, bool center) {
  const Tensor x = c.Input(0);
  const Shape shape = c.Has(1) ? ShapeOf(c.Integers(1)) : Shape{x.dim(-1)};
  for (int axis = -shape.rank(); axis < 0; ++axis) {
    if (x.dim(axis) != shape[axis]) c.Fail(x.shape(), " does not end in ", shape);
  }
  c.WorksAlong(shape.size());
  const auto trained = [&](int i) {
    if (!c.Has(i)) return Tensor();
    if (c.Input(i).shape() != shape)
      c.Fail("a weight or bias of ", c.Input(i).shape(), " for ", shape);
    return c.Input(i);
  };
  const Tensor rows = x.Reshaped({x.size() / shape.size(), shape.size()});
  if (center) return LayerNormalize(rows, trained(2), trained(3), c.Number(4)).Reshaped(x.shape());
  const double epsilon = c.Has(3) ? c.Number(3) : std::numeric_limits<float>::epsilon();
  return RmsNormalize(rows, trained(2), epsilon).Reshaped(x.shape());
}

}  // namespace

std::vector<Builtin> ReductionFunctions() {
  return {
      {"sum(x, dim=None, keepdim=False)", "The sum over one axis, a tuple of them, or all",
       Reduce<SumOver>},
      {"mean(x, dim=None, keepdim=False)", "The mean", Reduce<MeanOver>},
      {"var(x, dim=None, unbiased=True, keepdim=False, correction=None)", "The variance",
       [](Call& c) -> Value { return Variance(c); }},
      {"std(x, dim=None, unbiased=True, keepdim=False, correction=None)", "The standard deviation",
       [](Call& c) -> Value { return Root(Variance(c), 2); }},
      {"amax(x, dim=None, keepdim=False)", "The greatest", Reduce<ExtremeOver<MaxOfRows>>},
      {"amin(x, dim=None, keepdim=False)", "The least", Reduce<ExtremeOver<MinOfRows>>},
      {"max(x, dim=None, keepdim=None)",
       "With dim, (values, indices); with a second tensor or a number such as 0.0, the maximum",
       Extreme<Maximum, MaxOfRows, PlaceOfMax>},
      {"min(x, dim=None, keepdim=None)", "The same for the least",
       Extreme<Minimum, MinOfRows, PlaceOfMin>},
      {"argmax(x, dim, keepdim=False)", "The place of the greatest", PlaceAlong<PlaceOfMax>},
      {"logsumexp(x, dim, keepdim=False)", "log(sum(exp(x)))", Reduce<OverEach<LogSumExp>>},
      {"softmax(x, dim)", "exp(x) / sum(exp(x))", Along<Softmax>},
      {"log_softmax(x, dim)", "x - logsumexp(x)", Along<LogSoftmax>},
      {"cumsum(x, dim)", "The running sum",
       [](Call& c) -> Value { return CumulativeSum(c.Input(0), c.Axis(1, c.Input(0).shape())); }},
      {"vector_norm(x, p=2, dim=None, keepdim=False)",
       "A vector's length; also x.norm() and torch.norm()", LengthAlong},
      {"linalg.norm(x, ord=None, dim=None, keepdim=False)",
       "The same along one axis, or the Frobenius norm", LinalgNorm},
      {"normalize(x, p=2, dim=1, eps=1e-12)",
       "x over its length. As in PyTorch, dim is 1 unless given", Normalize},
      {"layer_norm(x, normalized_shape=None, weight=None, bias=None, eps=1e-5)",
       "Zero mean and unit variance, by default along the last axis",
       [](Call& c) { return Standardize(c, true); }},
      {"rms_norm(x, normalized_shape=None, weight=None, eps=None)",
       "Unit root mean square, likewise", [](Call& c) { return Standardize(c, false); }},
  };
}

}  // namespace ablate::formula
