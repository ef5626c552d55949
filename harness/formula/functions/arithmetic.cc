#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "absl/strings/numbers.h"
#include "harness/formula/call.h"
#include "harness/formula/types.h"
#include "harness/tensor/op.h"

namespace ablate::formula {
namespace {

constexpr double kMaxRepeatedPower = 64;

template <Function kFunction>
Value Map(Call& c) {
  return Apply(kFunction, c.Operand(0));
}

Lazy Floor(const Lazy& x) { return Combine(Operator::kFloor, x); }
Lazy Sign(const Lazy& x) { return (0 < x) - (x < 0); }
Lazy Not(const Lazy& x) { return Equal(x, 0); }

Lazy Quotient(const Call& c) {
  if (c[0].IsNumber() && c.Operand(1).number() == 0) c.Fail("division by zero");
  return c.Operand(0) / c.Operand(1);
}

Lazy FlooredQuotient(const Call& c) {
  Quotient(c);  // for its error
  return Combine(Operator::kFloorDivide, c.Operand(0), c.Operand(1));
}

// A power by way of logarithms, made exact where it is whole or its exponent is: 3 ** 2 is 9.
Lazy Corrected(const Lazy& estimate, const Lazy& base, const Lazy& exponent) {
  return estimate + Combine(Operator::kPowerError, estimate, base, exponent);
}

Value Log2(Call& c) {
  if (c[0].IsNumber()) return std::log2(c.Number(0));
  const Lazy estimate = Apply(Function::kLog, c.Operand(0)) / std::numbers::ln2;
  const Lazy nearest = Combine(Operator::kRound, estimate);
  const Lazy error = nearest - Lazy(estimate.Evaluate().Detached());
  // Exact at a power of two.
  return estimate + Where(Equal(Power(2, nearest), c.Operand(0)) * (Abs(error) < 1), error, 0);
}

template <Type kType>
Value Convert(Call& c) {
  c.Operand(0);  // for its error
  return Cast(c[0], kType);
}

Value Add(Call& c) {
  if (c[0].As<Tuple>() != nullptr && c[1].As<Tuple>() != nullptr) {
    Tuple joined = Flatten(std::array{c[0], c[1]});
    joined.is_list = c[0].As<Tuple>()->is_list;
    joined.nested = c[0].As<Tuple>()->nested || c[1].As<Tuple>()->nested;
    return joined;
  }
  return c.Operand(0) + c.Operand(1);
}

// At a bound the gradient goes to x.
Value Clamp(Call& c) {
  if (!c.Has(1) && !c.Has(2)) c.Fail("needs 'min' or 'max'");
  Lazy x = c.Operand(0);
  if (c.Has(1)) x = Where(x < c.Operand(1), c.Operand(1), x);
  if (c.Has(2)) x = Where(c.Operand(2) < x, c.Operand(2), x);
  return x;
}

Value Float(Call& c) {
  if (c[0].As<std::string_view>() == nullptr) return c.Operand(0);
  double number = 0;
  if (!absl::SimpleAtod(c.Text(0), &number)) c.Fail("'", c.Text(0), "' is no number");
  return number;
}

// Its values are frozen as a choice is, so that finite differences agree with the gradient.
Value Detach(Call& c) {
  const Tensor x = c.Input(0);
  const Op op("detach");
  if (!op.freezes()) return x.Detached();
  return Tensor::Filled(x.shape(), [&](std::span<float> y) {
    std::ranges::copy(x.values(), y.begin());
    op.Freeze(y);
  });
}

Lazy RepeatedProduct(const Lazy& base, int exponent) {
  if (exponent == 1) return base;
  const Lazy half = RepeatedProduct(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

// Where the two are equal, each gets half of the gradient.
Lazy Choose(const Lazy& first, const Lazy& a, const Lazy& b) {
  return Where(Equal(a, b), a * 0.5 + b * 0.5, Where(first, a, b));
}

}  // namespace

Lazy Abs(const Lazy& x) { return x * Sign(x); }
Lazy Truncated(const Lazy& x) { return Floor(Abs(x)) * Sign(x); }
Lazy Maximum(const Lazy& a, const Lazy& b) { return Choose(1 - (a < b), a, b); }
Lazy Minimum(const Lazy& a, const Lazy& b) { return Choose(1 - (b < a), a, b); }

Lazy Power(const Lazy& base, const Lazy& exponent) {
  const double p = exponent.number().value_or(std::numeric_limits<double>::quiet_NaN());
  if (const std::optional<double> number = base.number()) {
    if (exponent.number()) return std::pow(*number, p);
    if (*number > 0)
      return Corrected(Apply(Function::kExp, exponent * std::log(*number)), base, exponent);
  }
  if (p == 0) return Where(base, 1, 1);
  if (p == 0.5) return Apply(Function::kSqrt, base);
  if (p == -0.5) return Apply(Function::kInverseSqrt, base);
  if (p == std::floor(p) && std::abs(p) <= kMaxRepeatedPower) {
    const Lazy product = RepeatedProduct(base, static_cast<int>(std::abs(p)));
    return p > 0 ? product : 1 / product;
  }
  // sign · exp(p log |base|). A negative base has a power only if p is whole, and 0 its own.
  const Lazy is_zero = Equal(base, 0);
  const Lazy size = Apply(Function::kExp, exponent * Apply(Function::kLog, Abs(base) + is_zero));
  const Lazy at_zero = Where(exponent < 0, std::numeric_limits<double>::infinity(), Not(exponent));
  const Lazy odd = exponent - 2 * Floor(exponent * 0.5);
  const Lazy sign =
      Where(Equal(odd, 1), -1, Where(Not(odd), 1, std::numeric_limits<double>::quiet_NaN()));
  return Where(is_zero, at_zero,
               Corrected(size, Abs(base) + is_zero, exponent) * Where(base < 0, sign, 1));
}

std::vector<Builtin> ArithmeticFunctions() {
  return {
      {"add(a, b)", "a + b, which also joins tuples", Add},
      {"sub(a, b)", "a - b", [](Call& c) -> Value { return c.Operand(0) - c.Operand(1); }},
      {"mul(a, b)", "a * b", [](Call& c) -> Value { return c.Operand(0) * c.Operand(1); }},
      {"div(a, b)", "a / b", [](Call& c) -> Value { return Quotient(c); }},
      {"floor_divide(a, b)", "a // b", [](Call& c) -> Value { return FlooredQuotient(c); }},
      {"remainder(a, b)", "a % b, with the sign of b",
       [](Call& c) -> Value { return c.Operand(0) - FlooredQuotient(c) * c.Operand(1); }},
      {"pow(x, exponent)", "x ** exponent",
       [](Call& c) -> Value { return Power(c.Operand(0), c.Operand(1)); }},
      {"neg(x)", "-x", [](Call& c) -> Value { return c.Operand(0) * -1; }},
      {"lt(a, b)", "a < b. Truth is 1 or 0",
       [](Call& c) -> Value { return c.Operand(0) < c.Operand(1); }},
      {"le(a, b)", "a <= b", [](Call& c) -> Value { return c.Operand(0) <= c.Operand(1); }},
      {"gt(a, b)", "a > b", [](Call& c) -> Value { return c.Operand(1) < c.Operand(0); }},
      {"ge(a, b)", "a >= b", [](Call& c) -> Value { return c.Operand(1) <= c.Operand(0); }},
      {"eq(a, b)", "a == b", [](Call& c) -> Value { return Equal(c.Operand(0), c.Operand(1)); }},
      {"ne(a, b)", "a != b",
       [](Call& c) -> Value { return 1 - Equal(c.Operand(0), c.Operand(1)); }},
      {"logical_and(a, b)", "a & b",
       [](Call& c) -> Value { return (1 - Not(c.Operand(0))) * (1 - Not(c.Operand(1))); }},
      {"logical_or(a, b)", "a | b",
       [](Call& c) -> Value { return 1 - Not(c.Operand(0)) * Not(c.Operand(1)); }},
      {"logical_not(x)", "~x", [](Call& c) -> Value { return Not(c.Operand(0)); }},
      {"where(condition, a, b)", "a where the condition holds, else b",
       [](Call& c) -> Value { return Where(c.Operand(0), c.Operand(1), c.Operand(2)); }},
      {".where(a, condition, b)", "",
       [](Call& c) -> Value { return Where(c.Operand(1), c.Operand(0), c.Operand(2)); }},
      {"masked_fill(x, mask, value)", "value where the mask holds, else x",
       [](Call& c) -> Value { return Where(c.Operand(1), c.Operand(2), c.Operand(0)); }},
      {"maximum(a, b)", "The greater, number by number",
       [](Call& c) -> Value { return Maximum(c.Operand(0), c.Operand(1)); }},
      {"minimum(a, b)", "The lesser",
       [](Call& c) -> Value { return Minimum(c.Operand(0), c.Operand(1)); }},
      {"clamp|clip(x, min=None, max=None)", "x, kept within the bounds", Clamp},
      {"clamp_min(x, min)", "x, kept above the bound",
       [](Call& c) -> Value {
         return Where(c.Operand(0) < c.Operand(1), c.Operand(1), c.Operand(0));
       }},
      {"clamp_max(x, max)", "x, kept below the bound",
       [](Call& c) -> Value {
         return Where(c.Operand(1) < c.Operand(0), c.Operand(1), c.Operand(0));
       }},
      {"lerp(start, end, weight)", "start + weight * (end - start)",
       [](Call& c) -> Value {
         return c.Operand(0) + c.Operand(2) * (c.Operand(1) - c.Operand(0));
       }},
      {"abs(x)", "The absolute value", [](Call& c) -> Value { return Abs(c.Operand(0)); }},
      {"sign(x)", "-1, 0 or 1", [](Call& c) -> Value { return Sign(c.Operand(0)); }},
      {"floor(x)", "Rounded down", [](Call& c) -> Value { return Floor(c.Operand(0)); }},
      {"ceil(x)", "Rounded up", [](Call& c) -> Value { return Floor(c.Operand(0) * -1) * -1; }},
      {"round(x)", "Rounded, with halves to even",
       [](Call& c) -> Value { return Combine(Operator::kRound, c.Operand(0)); }},
      {"trunc(x)", "Rounded towards zero",
       [](Call& c) -> Value { return Truncated(c.Operand(0)); }},
      {"int|long(x)", "The same, as whole numbers", Convert<Type::kWhole>},
      {"bool(x)", "x != 0", Convert<Type::kTruth>},
      {"float|double(x)", "x itself, or the number in a text such as '-inf'", Float},
      {"square(x)", "x ** 2", [](Call& c) -> Value { return c.Operand(0) * c.Operand(0); }},
      {"sqrt(x)", "x ** 0.5", Map<Function::kSqrt>},
      {"rsqrt(x)", "x ** -0.5", Map<Function::kInverseSqrt>},
      {"reciprocal(x)", "1 / x", Map<Function::kReciprocal>},
      {"exp(x)", "eˣ", Map<Function::kExp>},
      {"exp2(x)", "2ˣ", [](Call& c) -> Value { return Power(2, c.Operand(0)); }},
      {"expm1(x)", "eˣ - 1", Map<Function::kExpm1>},
      {"log(x)", "The natural logarithm", Map<Function::kLog>},
      {"log2(x)", "The logarithm to base 2", Log2},
      {"log1p(x)", "log(1 + x)", Map<Function::kLog1p>},
      {"sin(x)", "The sine, for |x| up to 39,000", Map<Function::kSin>},
      {"cos(x)", "The cosine, likewise", Map<Function::kCos>},
      {"atan|arctan(x)", "The arctangent", Map<Function::kAtan>},
      {"erf(x)", "The error function", Map<Function::kErf>},
      {"detach(x)", "x, through which no gradient flows", Detach},
  };
}

}  // namespace ablate::formula
