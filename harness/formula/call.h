#ifndef HARNESS_FORMULA_CALL_H_
#define HARNESS_FORMULA_CALL_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/formula/function.h"
#include "harness/formula/host.h"
#include "harness/formula/value.h"

namespace ablate::formula {

inline constexpr size_t kMaxTupleItems = 256;

// The arguments of one call, by the place of their parameters. Each reader throws ShapeError for
// an argument of another type.
class Call {
 public:
  Call(const FunctionInfo& function, std::vector<Value> arguments, int use, Host& host,
       const RunOptions& options)
      : function_(function),
        arguments_(std::move(arguments)),
        use_(use),
        host_(host),
        watch_(options.watch),
        max_size_(options.max_size) {}

  const FunctionInfo& function() const { return function_; }
  const Value& operator[](int i) const { return arguments_[i]; }
  bool Has(int i) const { return arguments_[i].As<None>() == nullptr; }

  Lazy Operand(int i) const { return Operand(arguments_[i], i); }  // a tensor or a number
  Tensor Input(int i) const { return Input(arguments_[i], i); }
  double Number(int i) const;
  int64_t Integer(int i) const { return Integer(arguments_[i], i); }
  bool Flag(int i) const { return Has(i) && Number(i) != 0; }
  std::string_view Text(int i) const;

  // A tuple's items. Anything else is a tuple of one.
  std::span<const Value> Items(int i) const;
  std::vector<int64_t> Integers(int i) const;

  // The same for `value`, which is a part of argument i.
  Lazy Operand(const Value& value, int i) const;
  Tensor Input(const Value& value, int i) const;
  int64_t Integer(const Value& value, int i) const;

  // The axis of `shape` that argument i names, and along which the function works. Axes gives them
  // all for None.
  int Axis(int i, const Shape& shape);
  std::vector<int> Axes(int i, const Shape& shape);

  // For the LengthWatch.
  void WorksAlong(int64_t size);
  void MixesPositions();
  void TakesSizesOnly() { takes_sizes_only_ = true; }  // so the length may be among them
  Value Size(int64_t size) const;

  void CheckSize(const Shape& shape) const;

  // Runs the function.
  Value Run();

  Host& host() const { return host_; }
  int use() const { return use_; }

  // "NAME: " and the parts.
  template <typename... Parts>
  [[noreturn]] void Fail(const Parts&... parts) const {
    ThrowShapeError(name(), ": ", parts...);
  }

 private:
  std::string_view name() const;
  [[noreturn]] void Expected(std::string_view wanted, const Value& found, int i) const;

  const FunctionInfo& function_;
  std::vector<Value> arguments_;
  int use_;
  Host& host_;
  LengthWatch* watch_;
  int64_t max_size_;
  bool takes_sizes_only_ = false;
};

// The items, with those of any tuple among them in its place.
Tuple Flatten(std::span<const Value> values);

Shape ShapeOf(std::span<const int64_t> sizes);
std::vector<int64_t> SizesOf(const Shape& shape);

// With axis `from` moved to place `to`.
Tensor MoveAxis(const Tensor& x, int from, int to);

Lazy Abs(const Lazy& x);
Lazy Maximum(const Lazy& a, const Lazy& b);
Lazy Minimum(const Lazy& a, const Lazy& b);
Lazy Power(const Lazy& base, const Lazy& exponent);
Lazy Truncated(const Lazy& x);

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_CALL_H_
