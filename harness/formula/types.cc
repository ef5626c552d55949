#include "harness/formula/types.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <string_view>

namespace ablate::formula {
namespace {

using enum Type;

constexpr float kLargestExactWhole = 0x1p24F;

bool IsWhole(Type type) { return type == kCount || type == kWhole; }

// PyTorch's promotion over those arguments, or their items.
Type Promoted(const Call& c, std::initializer_list<int> places, Type least = kTruth) {
  for (const int i : places) {
    for (const Value& item : c.Items(i)) {
      if (item.As<Lazy>() != nullptr) least = std::max(least, item.type);
    }
  }
  return least;
}

Type TypeOfPower(const Call& c) {
  if (c[1].IsNumber() && c.Number(1) < 0) return kReal;
  return c[1].type == kReal ? kReal : std::max(c[0].type, kCount);
}

// Absent where the function has typed its result itself.
std::optional<Type> TypeOfResult(const Call& c, const Value& result) {
  const FunctionInfo& f = c.function();
  const Type first = c[0].type;
  if (f.Is({"()", "*", ":", ".values", ".indices", ".shape", "size", "to", "int", "bool"}) ||
      (f.Is({"[]", "add"}) && c[0].As<Tuple>() != nullptr)) {
    return std::nullopt;
  }
  if (f.Is({"lt", "le", "gt", "ge", "eq", "ne", "logical_and", "logical_or", "logical_not"}))
    return kTruth;
  if (f.Is({"floor", "ceil", "round", "trunc"}) && result.IsNumber()) return kWhole;
  if (f.Is({"mul", "outer", "maximum", "minimum"})) return Promoted(c, {0, 1});
  if (f.Is({"max", "min"})) return ComparesTwo(c) ? Promoted(c, {0, 1}) : first;
  if (f.Is({"add", "floor_divide", "remainder", "clamp_min", "clamp_max"}))
    return Promoted(c, {0, 1}, kCount);
  if (f.Is({"sub"})) return Promoted(c, {0, 1}, kWhole);
  if (f.Is({"neg"})) return Promoted(c, {0}, kWhole);
  if (f.Is({"clamp"})) return Promoted(c, {0, 1, 2}, kCount);
  if (f.Is({"where"})) return Promoted(c, {1, 2});
  if (f.Is({".where"})) return Promoted(c, {0, 2});
  if (f.Is({"cat", "stack", "tensor"})) return Promoted(c, {0});
  if (f.Is({"full"})) return c[1].type;
  if (f.Is({"pow"})) return TypeOfPower(c);
  if (f.Is({"arange"})) return Promoted(c, {0, 1, 2}, kCount);
  if (f.Is({"argmax"})) return kCount;
  if (f.Is({"abs", "square", "relu", "relu6"})) return first == kReal ? kReal : kCount;
  if (f.Is({"sum", "cumsum", "floor", "ceil", "round", "trunc"})) return std::max(first, kCount);
  if (f.Is({"hardtanh"})) return std::max(first, kWhole);
  if (f.Is({"masked_fill", "pad", "full_like"})) return first == kCount ? kWhole : first;
  if (f.Is({"sign", "amax", "amin", "detach", "zeros_like", "ones_like"}) || f.Rearranges())
    return first;
  return kReal;
}

// PyTorch converts argument i to the type of the first.
void RequireFit(const Call& c, int i) {
  const Type own = c[0].type;
  if (own == kReal || c[i].As<Lazy>() == nullptr) return;
  if (c[i].IsNumber()) {
    const double number = c.Number(i);
    if (own == kTruth ? number == 0 || number == 1
                      : std::isfinite(number) && number == std::floor(number))
      return;
  } else if (c[i].type <= (own == kTruth ? kTruth : kWhole)) {
    return;
  }
  c.Fail("PyTorch would round '", c.function().parameters[i].name, "' to fit a tensor of ",
         own == kTruth ? "truth values" : "whole numbers", "; call .float() on that first");
}

// Beyond this, floats skip whole numbers that PyTorch's integers hold.
void RequireExact(const Call& c, const Value& result) {
  if (!c.function().Is({"add", "sub", "mul", "pow", "square"}) || !result.IsTensor() ||
      !IsWhole(result.type) || c[0].type == kTruth)
    return;
  if (c.function().parameters.size() == 2 && c[1].type == kTruth) return;
  const Tensor x = result.As<Lazy>()->Evaluate();
  if (x.data() == nullptr) return;
  if (std::ranges::all_of(x.values(), [](float v) { return std::abs(v) < kLargestExactWhole; }))
    return;
  c.Fail("whole numbers are exact only below 2 ** 24; use .float() if they may be rounded");
}

}  // namespace

bool ComparesTwo(const Call& call) {
  return call[0].IsNumber() || call[1].IsTensor() || (call[1].IsNumber() && call[1].type == kReal);
}

void RefuseTypedDifferences(const Call& call) {
  const FunctionInfo& f = call.function();
  if (f.Is({"add"}) && call[0].type == kTruth && call[1].type == kTruth &&
      (call[0].IsTensor() || call[1].IsTensor())) {
    call.Fail("in PyTorch the sum of two truth values is their |; write a | b, or a.float() + b");
  }
  if (f.Is({"pow"}) && call[0].type != kReal && call[1].type == kWhole && call[1].IsTensor()) {
    call.Fail(
        "in PyTorch a whole number to a negative whole power is 0; write the base as 2.0, or the "
        "exponent with .float()");
  }
  if (f.Is({"logical_and", "logical_or", "logical_not"})) {
    for (int i = 0; i < std::ssize(f.parameters); ++i) {
      if (IsWhole(call[i].type))
        call.Fail("on whole numbers PyTorch works on the bits; call .bool() first");
    }
  }
  if (f.Is({"masked_fill"})) RequireFit(call, 2);
  if (f.Is({"pad"})) RequireFit(call, 3);
  if (f.Is({"full_like", "hardtanh"})) RequireFit(call, 1);
  if (f.Is({"hardtanh"})) RequireFit(call, 2);
}

void AssignType(const Call& call, Value& result) {
  const std::optional<Type> type = TypeOfResult(call, result);
  if (!type) return;
  if (auto* tuple = std::get_if<Tuple>(&result.content)) {
    for (Value& item : tuple->items) item.type = *type;
    if (call.function().Is({"max", "min"})) tuple->items.back().type = kCount;
    return;
  }
  if (result.As<Lazy>() == nullptr) return;
  result.type = *type;
  // Python's True * True is 1.
  if (result.IsNumber() && (IsWhole(*type) || call.function().Is({"mul"})) && *type != kReal) {
    result.type = result.As<Lazy>()->number() < 0 ? kWhole : kCount;
  }
  RequireExact(call, result);
}

Value Cast(const Value& value, Type dtype) {
  const Lazy& x = *value.As<Lazy>();
  Value cast = value;
  cast.type = dtype;
  if (dtype == kTruth && value.type != kTruth) cast.content = 1 - Equal(x, 0);
  if (IsWhole(dtype) && value.type == kReal) cast.content = Truncated(x);
  if (IsWhole(dtype)) {
    const bool may_be_negative =
        cast.IsNumber() ? cast.As<Lazy>()->number() < 0 : value.type > kCount;
    cast.type = may_be_negative ? kWhole : kCount;
  }
  return cast;
}

}  // namespace ablate::formula
