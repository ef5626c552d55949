#include <algorithm>
#include <cmath>

#include "harness/formula/call.h"
#include "harness/formula/error.h"
#include "harness/ops/arithmetic.h"

namespace ablate::formula {
namespace {

Value Filled(Call& c, double value) {
  c.TakesSizesOnly();
  return Full(ShapeOf(c.Integers(0)), value);
}

Tensor Steps(int64_t count, double start, double step) {
  return Tensor::Filled({count}, [&](std::span<float> y) {
    for (int64_t i = 0; i < count; ++i)
      y[i] = static_cast<float>(start + static_cast<double>(i) * step);
  });
}

Value Arange(Call& c) {
  if (c.Number(2) == 0) c.Fail("'step' cannot be 0");
  const double start = c.Has(1) ? c.Number(0) : 0;
  const double count = std::ceil((c.Number(c.Has(1) ? 1 : 0) - start) / c.Number(2));
  if (count < 1) throw EmptySlice("arange: the range is empty");
  return Steps(c.Integer(count, 1), start, c.Number(2));
}

// In floats and from both ends, as in PyTorch: its last bit can decide a comparison.
Value Linspace(Call& c) {
  const int64_t count = c.Integer(2);
  const auto first = static_cast<float>(c.Number(0));
  const auto last = static_cast<float>(c.Number(1));
  if (count <= 1) return Steps(count, first, 0);
  const float step = (last - first) / static_cast<float>(count - 1);
  return Tensor::Filled({count}, [&](std::span<float> y) {
    for (int64_t i = 0; i < count; ++i) {
      y[i] = i < count / 2 ? std::fma(step, static_cast<float>(i), first)
                           : std::fma(-step, static_cast<float>(count - 1 - i), last);
    }
  });
}

Value Eye(Call& c) {
  const Tensor places = Steps(c.Integer(0), 0, 1);
  return Equal(Lazy(places), Lazy(places.Reshaped({places.size(), 1})));
}

Value FromNumbers(Call& c) {
  if (c[0].As<Tuple>() != nullptr && c[0].As<Tuple>()->nested)
    c.Fail("the list must be flat; reshape the tensor afterwards");
  std::vector<float> numbers;
  for (const Value& item : c.Items(0)) {
    if (!item.IsNumber()) c.Fail("needs numbers, not ", item.Describe());
    numbers.push_back(static_cast<float>(item.As<Lazy>()->number().value_or(0)));
  }
  return Tensor::Filled(c[0].IsNumber() ? Shape() : Shape{std::ssize(numbers)},
                        [&](std::span<float> y) { std::ranges::copy(numbers, y.begin()); });
}

}  // namespace

std::vector<Builtin> CreationFunctions() {
  return {
      {"zeros(*shape)", "Zeros", [](Call& c) { return Filled(c, 0); }},
      {"ones(*shape)", "Ones", [](Call& c) { return Filled(c, 1); }},
      {"full(size, fill_value)", "One number everywhere",
       [](Call& c) {
         if (c[1].from_length) c.MixesPositions();
         return Filled(c, c.Number(1));
       }},
      {"zeros_like(x)", "Zeros in the shape of x",
       [](Call& c) -> Value { return Full(c.Operand(0).shape(), 0); }},
      {"ones_like(x)", "Ones, likewise",
       [](Call& c) -> Value { return Full(c.Operand(0).shape(), 1); }},
      {"full_like(x, fill_value)", "One number, likewise",
       [](Call& c) -> Value { return Full(c.Operand(0).shape(), c.Number(1)); }},
      {"arange(start, end=None, step=1)",
       "From start up to end; or, given one number, from 0 up to it", Arange},
      {"linspace(start, end, steps)", "That many numbers, both ends included", Linspace},
      {"eye(n)", "The identity matrix", Eye},
      {"tensor(numbers)", "A tensor of one number, or of one flat list", FromNumbers},
  };
}

}  // namespace ablate::formula
