#include "harness/formula/call.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "harness/formula/types.h"
#include "harness/ops/restride.h"

namespace ablate::formula {

std::string_view Call::name() const {
  const std::string_view name = function_.names.front();
  return name == "[]" || name == ":" ? "subscript" : name == "()" || name == "*" ? "tuple" : name;
}

void Call::Expected(std::string_view wanted, const Value& found, int i) const {
  const bool of_max = found.As<Tuple>() != nullptr && found.As<Tuple>()->items.size() == 2 &&
                      found.As<Tuple>()->items[0].IsTensor();
  Fail("'", function_.parameters[i].name, "' must be ", wanted, ", but is ", found.Describe(),
       of_max ? " (max(x, dim) gives values and indices; maximum(a, b) works on each number)" : "");
}

Lazy Call::Operand(const Value& value, int i) const {
  if (value.As<Lazy>() == nullptr) Expected("a tensor or a number", value, i);
  return *value.As<Lazy>();
}

Tensor Call::Input(const Value& value, int i) const {
  if (!value.IsTensor()) Expected("a tensor", value, i);
  return value.As<Lazy>()->Evaluate();
}

double Call::Number(int i) const {
  if (!arguments_[i].IsNumber()) Expected("a number", arguments_[i], i);
  return Operand(i).number().value_or(0);
}

int64_t Call::Integer(const Value& value, int i) const {
  const double number = value.IsNumber() ? value.As<Lazy>()->number().value_or(0) : 0.5;
  if (number != std::floor(number)) Expected("a whole number", value, i);
  if (std::abs(number) > 0x1p31 - 1) Expected("smaller", value, i);
  return static_cast<int64_t>(number);
}

std::string_view Call::Text(int i) const {
  const auto* text = arguments_[i].As<std::string_view>();
  if (text == nullptr) Expected("text in quotes", arguments_[i], i);
  return *text;
}

std::span<const Value> Call::Items(int i) const {
  if (const auto* tuple = arguments_[i].As<Tuple>()) return tuple->items;
  return {&arguments_[i], 1};
}

std::vector<int64_t> Call::Integers(int i) const {
  std::vector<int64_t> integers;
  integers.reserve(Items(i).size());
  for (const Value& item : Items(i)) integers.push_back(Integer(item, i));
  return integers;
}

int Call::Axis(int i, const Shape& shape) {
  const int axis = shape.Axis(static_cast<int>(Integer(i)));
  WorksAlong(shape[axis]);
  return axis;
}

std::vector<int> Call::Axes(int i, const Shape& shape) {
  std::vector<int64_t> written(shape.rank());
  std::iota(written.begin(), written.end(), 0);
  if (Has(i)) written = Integers(i);
  if (Has(i) && written.empty()) Fail("no axis is named; leave the argument out for all of them");
  std::vector<int> axes;
  for (const int64_t one : written) {
    const int axis = shape.Axis(static_cast<int>(one));
    if (std::ranges::count(axes, axis) > 0) Fail("axis ", axis, " is named twice");
    WorksAlong(shape[axis]);
    axes.push_back(axis);
  }
  std::ranges::sort(axes);
  return axes;
}

void Call::WorksAlong(int64_t size) {
  if (LengthWatch::IsLength(size)) MixesPositions();
}

void Call::MixesPositions() {
  if (watch_ != nullptr) watch_->mixes_positions = true;
}

Value Call::Size(int64_t size) const {
  Value value = Value::Whole(size);
  value.from_length = watch_ != nullptr && LengthWatch::IsLength(size);
  return value;
}

void Call::CheckSize(const Shape& shape) const {
  if (shape.size() <= max_size_) return;
  Fail("a tensor ", shape, " is too large: the limit is ", kMaxTensorSize,
       " numbers for each row of a batch");
}

Value Call::Run() {
  RefuseTypedDifferences(*this);
  Value result = function_.run(*this);
  AssignType(*this, result);
  if (result.IsTensor()) CheckSize(result.As<Lazy>()->shape());
  if (watch_ == nullptr) return result;
  if (result.IsNumber()) {
    result.from_length |= std::ranges::any_of(arguments_, &Value::from_length);
  } else if (result.IsTensor() && !takes_sizes_only_ &&
             std::ranges::any_of(arguments_, &Value::DependsOnLength)) {
    MixesPositions();
  }
  return result;
}

Tuple Flatten(std::span<const Value> values) {
  Tuple flat;
  for (const Value& value : values) {
    const auto* tuple = value.As<Tuple>();
    flat.nested |= tuple != nullptr && (tuple->nested || !tuple->unpacked);
    const std::span<const Value> items = tuple == nullptr ? std::span(&value, 1) : tuple->items;
    flat.items.insert(flat.items.end(), items.begin(), items.end());
    CHECK_SHAPES(flat.items.size() <= kMaxTupleItems, "a tuple may have at most ", kMaxTupleItems,
                 " items");
  }
  return flat;
}

Shape ShapeOf(std::span<const int64_t> sizes) {
  CHECK_SHAPES(sizes.size() <= Shape::kMaxRank, "a tensor may have at most ", Shape::kMaxRank,
               " axes");
  Shape shape;
  for (const int64_t size : sizes) shape = shape.Appended(size);
  return shape;
}

std::vector<int64_t> SizesOf(const Shape& shape) {
  std::vector<int64_t> sizes(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) sizes[axis] = shape[axis];
  return sizes;
}

Tensor MoveAxis(const Tensor& x, int from, int to) {
  std::vector<int> order(x.shape().rank());
  std::iota(order.begin(), order.end(), 0);
  order.erase(order.begin() + x.shape().Axis(from));
  order.insert(order.begin() + x.shape().Axis(to), x.shape().Axis(from));
  return Permute(x, order);
}

}  // namespace ablate::formula
