#ifndef HARNESS_FORMULA_VALUE_H_
#define HARNESS_FORMULA_VALUE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "harness/ops/lazy.h"

namespace ablate::formula {

struct Value;

struct None {};
struct Ellipsis {};
struct Tuple {
  std::vector<Value> items;  // none of them a tuple
  bool is_list = false;
  bool unpacked = false;  // by *
  bool nested = false;    // Python would have tuples among its items
};

// The type that PyTorch would give a tensor, or Python a number. We compute everything in floats,
// and refuse where the type would make a difference; see types.h.
enum class Type : uint8_t { kTruth, kCount, kWhole, kReal };  // a count is whole and never negative
struct Range {
  std::vector<Value> bounds;  // start, stop and perhaps step
};

// What an expression stands for. A Lazy is a tensor or a number; True and False are 1 and 0.
struct Value {
  Value() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Value(double number) : content(Lazy(number)) {}
  Value(const Tensor& tensor) : content(Lazy(tensor)) {}
  Value(Lazy operand) : content(std::move(operand)) {}
  Value(Tuple tuple) : content(std::move(tuple)) {}
  Value(Range range) : content(std::move(range)) {}
  Value(Ellipsis dots) : content(dots) {}
  Value(std::string_view text) : content(text) {}
  Value(Type dtype) : content(dtype) {}
  // NOLINTEND(google-explicit-constructor)

  static Value Whole(int64_t number) {
    return Value(static_cast<double>(number)).Typed(number < 0 ? Type::kWhole : Type::kCount);
  }
  static Value Truth(bool truth) { return Value(truth ? 1.0 : 0.0).Typed(Type::kTruth); }

  Value Typed(Type own) const {
    Value typed = *this;
    typed.type = own;
    return typed;
  }

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&content);
  }
  bool IsNumber() const { return As<Lazy>() != nullptr && As<Lazy>()->number().has_value(); }
  bool IsTensor() const { return As<Lazy>() != nullptr && !IsNumber(); }

  // Whether it or an item of it is a number that follows from the length.
  bool DependsOnLength() const;

  // For messages: "a tensor [3, 7]", "2.5", "None".
  std::string Describe() const;

  std::variant<None, Lazy, std::string_view, Tuple, Range, Ellipsis, Type> content;
  Type type = Type::kReal;
  bool from_length = false;
  int node = -1;  // in the graph that is being recorded; a tensor has its own
};

// None, True, pi and the like; null for any other name. Those that are no reserved words are found
// under "torch.", as in "torch.e" and "torch.long".
const Value* FindConstant(std::string_view name);
std::vector<std::string> ConstantNames();

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_VALUE_H_
