#include "harness/ops/integers.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <functional>
#include <string_view>

#include "harness/ops/arithmetic.h"
#include "harness/ops/strided.h"
#include "harness/tensor/graph.h"

namespace ablate {
namespace {

GraphOperand OperandOf(const Integers& x) { return x.array ? GraphOperand(x.array) : x.number; }

// Walks an operand in the order of the result's places.
class IntegerReader {
 public:
  IntegerReader(const Integers& x, const Shape& whole)
      : x_(x), whole_(whole), steps_(strided::Over(nullptr, x.array.shape(), whole).steps) {}

  int64_t Next() {
    if (!x_.array) return x_.number;
    const int64_t value = x_.array.data()[at_];
    for (int axis = whole_.rank() - 1; axis >= 0; --axis) {
      at_ += steps_[axis];
      if (++places_[axis] < whole_[axis]) break;
      at_ -= steps_[axis] * std::exchange(places_[axis], 0);
    }
    return value;
  }

 private:
  const Integers& x_;
  Shape whole_;
  std::array<int64_t, Shape::kMaxRank> steps_, places_{};
  int64_t at_ = 0;
};

template <typename... Operands>
Indices MapIntegers(const char* op, const auto& function, const Operands&... operands) {
  const auto compute = [&] {
    Shape shape;
    ((shape = strided::Broadcast(shape, operands.array.shape(), op)), ...);
    return Indices::Filled(shape, [&](std::span<int32_t> y) {
      [&](auto... readers) {
        for (int32_t& value : y) value = static_cast<int32_t>(function(readers.Next()...));
      }(IntegerReader(operands, shape)...);
    });
  };
  return IsRecording() ? Record(op, compute, OperandOf(operands)...) : compute();
}

}  // namespace

Indices Arange(int64_t count, int64_t first) {
  if (IsRecording()) return Record("arange", [&] { return Arange(count); }, count) + first;
  return Indices::Filled({count}, [&](std::span<int32_t> y) {
    for (int64_t i = 0; i < count; ++i) y[i] = static_cast<int32_t>(first + i);
  });
}

Indices operator+(const Indices& a, const Integers& b) {
  return MapIntegers("add", std::plus(), Integers(a), b);
}

Indices operator-(const Indices& a, const Integers& b) {
  return MapIntegers("subtract", std::minus(), Integers(a), b);
}

Indices operator*(const Indices& a, const Integers& b) {
  return MapIntegers("multiply", std::multiplies(), Integers(a), b);
}

Indices operator/(const Indices& a, int64_t divisor) {
  const auto divide = [](int64_t x, int64_t by) { return x / by - (x % by < 0 ? 1 : 0); };
  return MapIntegers("floor_divide", divide, Integers(a), Integers(divisor));
}

Indices operator<(const Indices& a, const Integers& b) {
  return MapIntegers("integer_less", std::less(), Integers(a), b);
}

Indices operator>=(const Indices& a, const Integers& b) {
  return MapIntegers("integer_at_least", std::greater_equal(), Integers(a), b);
}

Indices Min(const Indices& a, const Integers& b) {
  return MapIntegers(
      "at_most", [](int64_t x, int64_t y) { return std::min(x, y); }, Integers(a), b);
}

Indices Abs(const Indices& x) {
  return MapIntegers("abs", [](int64_t number) { return std::abs(number); }, Integers(x));
}

Indices Where(const Indices& condition, const Integers& a, const Integers& b) {
  const auto choose = [](int64_t first, int64_t x, int64_t y) { return first != 0 ? x : y; };
  return MapIntegers("where", choose, Integers(condition), a, b);
}

Indices Expand(const Indices& x, const Shape& shape) {
  if (IsRecording()) return Record("expand", [&] { return Expand(x, shape); }, x, shape);
  CHECK_SHAPES(strided::Broadcast(x.shape(), shape, "expand") == shape, "cannot expand ", x.shape(),
               " to ", shape);
  return Indices::Filled(shape, [&](std::span<int32_t> y) {
    const Integers own(x);
    IntegerReader reader(own, shape);
    for (int32_t& value : y) value = static_cast<int32_t>(reader.Next());
  });
}

Indices Bucketize(const Indices& x, const std::vector<double>& edges) {
  if (IsRecording()) {
    return Record(
        "bucketize", [&] { return Bucketize(x, edges); }, x,
        Constant("edges", {std::ssize(edges)}, edges));
  }
  const auto bucket = [&](int64_t number) {
    return std::ranges::upper_bound(edges, static_cast<double>(number)) - edges.begin();
  };
  return MapIntegers("bucketize", bucket, Integers(x));
}

Indices HashPairs(const Indices& a, const Indices& b, int64_t a_factor, int64_t b_factor,
                  int64_t count) {
  const auto hash = [](int64_t x, int64_t y, int64_t for_x, int64_t for_y, int64_t modulus) {
    return ((x * for_x) ^ (y * for_y)) % modulus;
  };
  return MapIntegers("hash_pairs", hash, Integers(a), Integers(b), Integers(a_factor),
                     Integers(b_factor), Integers(count));
}

Tensor Multiples(const std::vector<double>& factors, const Indices& x) {
  if (IsRecording()) return Constant("factors", {std::ssize(factors), 1}, factors) * ToFloats(x);
  return Tensor::Filled({std::ssize(factors), x.size()}, [&](std::span<float> y) {
    for (auto next = y.begin(); const double factor : factors) {
      for (const int32_t number : x.values()) *next++ = static_cast<float>(factor * number);
    }
  });
}

Tensor ToFloats(const Indices& x) {
  if (IsRecording()) return Record("to_floats", [&] { return ToFloats(x); }, x);
  return Tensor::Filled(x.shape(),
                        [&](std::span<float> y) { std::ranges::copy(x.values(), y.begin()); });
}

Indices ToIndices(const Tensor& x) {
  if (IsRecording()) return Record("to_indices", [&] { return ToIndices(x); }, x);
  return Indices::Filled(x.shape(),
                         [&](std::span<int32_t> y) { std::ranges::copy(x.values(), y.begin()); });
}

}  // namespace ablate
