#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "harness/formula/call.h"
#include "harness/formula/types.h"
#include "harness/ops/restride.h"

namespace ablate::formula {
namespace {

// The numbers before each axis that is a length, which a reshape must keep to leave positions be.
std::vector<std::pair<int64_t, int64_t>> LengthAxes(const Shape& shape) {
  std::vector<std::pair<int64_t, int64_t>> found;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (LengthWatch::IsLength(shape[axis])) found.emplace_back(shape.SizeOf(0, axis), shape[axis]);
  }
  return found;
}

// One size may be -1, for what remains.
Tensor Reshape(Call& c, const Tensor& x, std::vector<int64_t> sizes) {
  const auto free = std::ranges::find(sizes, -1);
  if (free != sizes.end()) {
    *free = 1;
    const int64_t rest = ShapeOf(sizes).size();
    if (x.size() % rest != 0) c.Fail("the size of ", x.shape(), " is no multiple of ", rest);
    *free = x.size() / rest;
  }
  const Shape shape = ShapeOf(sizes);
  c.TakesSizesOnly();
  if (LengthAxes(shape) != LengthAxes(x.shape())) c.MixesPositions();
  return x.Reshaped(shape);
}

// With axes `first` to `last` replaced.
Tensor Regroup(Call& c, const Tensor& x, int first, int last, const std::vector<int64_t>& with) {
  std::vector<int64_t> sizes = SizesOf(x.shape());
  sizes.insert(sizes.erase(sizes.begin() + first, sizes.begin() + (last + 1)), with.begin(),
               with.end());
  return Reshape(c, x, sizes);
}

// An axis that is only moved or named, not worked along.
int Named(const Call& c, int i, const Shape& shape) {
  return shape.Axis(static_cast<int>(c.Integer(i)));
}

Value FlattenAxes(Call& c) {
  const Tensor x = c.Input(0);
  const int first = Named(c, 1, x.shape());
  const int last = Named(c, 2, x.shape());
  if (first > last) c.Fail("'start_dim' comes after 'end_dim'");
  return Regroup(c, x, first, last, {-1});
}

Value Squeeze(Call& c) {
  const Tensor x = c.Input(0);
  Shape shape = x.shape();
  const std::vector<int> axes = c.Axes(1, shape);
  for (const int axis : std::views::reverse(axes)) {
    if (shape[axis] == 1) shape = shape.Without(axis);
  }
  return x.Reshaped(shape);
}

Tensor Swap(const Tensor& x, int first, int second) {
  std::vector<int> order(x.shape().rank());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.shape().Axis(first)], order[x.shape().Axis(second)]);
  return Permute(x, order);
}

Value PermuteAxes(Call& c) {
  const Tensor x = c.Input(0);
  std::vector<int> order;
  for (const int64_t axis : c.Integers(1)) order.push_back(x.shape().Axis(static_cast<int>(axis)));
  return Permute(x, order);
}

Value TransposeMatrix(Call& c) {
  const Tensor x = c.Input(0);
  if (x.shape().rank() > 2)
    c.Fail("it is for a matrix, not ", x.shape(), "; .mT swaps the last two axes");
  return x.shape().rank() < 2 ? x : Swap(x, 0, 1);
}

Value ExpandAxes(Call& c) {
  const Tensor x = c.Input(0);
  std::vector<int64_t> sizes = c.Integers(1);
  for (int back = 1; back <= std::ssize(sizes); ++back) {
    int64_t& size = sizes[sizes.size() - back];
    if (size == -1) size = x.dim(-back);
  }
  c.TakesSizesOnly();
  return Expand(x, ShapeOf(sizes));
}

// Each place along `axis` `times` over, or else the whole axis.
Tensor RepeatAlong(Call& c, const Tensor& x, int axis, int64_t times, bool each) {
  if (times == 1) return x;
  c.WorksAlong(x.dim(axis));
  const int split = each ? axis + 1 : axis;
  const Shape around = {x.shape().SizeOf(0, split), 1, x.shape().SizeOf(split, x.shape().rank())};
  if (times < 1) c.Fail("cannot repeat ", times, " times");
  const Tensor copies = Expand(x.Reshaped(around), around.With(1, times));
  return copies.Reshaped(x.shape().With(axis, x.dim(axis) * times));
}

Value Repeat(Call& c) {
  const std::vector<int64_t> times = c.Integers(1);
  Tensor x = c.Input(0);
  const int64_t added = std::ssize(times) - x.shape().rank();
  if (added < 0) c.Fail("needs a count for each axis of ", x.shape());
  x = Regroup(c, x, 0, -1, std::vector<int64_t>(added, 1));
  for (int axis = 0; axis < std::ssize(times); ++axis)
    x = RepeatAlong(c, x, axis, times[axis], false);
  return x;
}

Value Flip(Call& c) {
  Tensor x = c.Input(0);
  for (const int axis : c.Axes(1, x.shape())) x = Stride(x, axis, x.dim(axis) - 1, -1, x.dim(axis));
  return x;
}

Value ConvertTo(Call& c) {
  c.Operand(0);  // for its error
  if (const Type* dtype = c[1].As<Type>()) return Cast(c[0], *dtype);
  return c[1].IsTensor() ? Cast(c[0], c[1].type) : c[0];
}

Value Sizes(Call& c) {
  Tuple sizes;
  for (const int64_t size : SizesOf(c.Operand(0).shape())) sizes.items.push_back(c.Size(size));
  return sizes;
}

}  // namespace

std::vector<Builtin> LayoutFunctions() {
  return {
      {".shape(x)", "The sizes, as a tuple", Sizes},
      {"size(x, dim=None)", "The same, or one of them",
       [](Call& c) {
         const Shape shape = c.Operand(0).shape();
         return c.Has(1) ? c.Size(shape[Named(c, 1, shape)]) : Sizes(c);
       }},
      {"reshape|view(x, *shape)", "The same numbers in another shape, where one size may be -1",
       [](Call& c) -> Value { return Reshape(c, c.Input(0), c.Integers(1)); }},
      {"reshape_as|view_as(x, other)", "In the shape of another tensor",
       [](Call& c) -> Value { return Reshape(c, c.Input(0), SizesOf(c.Operand(1).shape())); }},
      {"flatten(x, start_dim=0, end_dim=-1)", "Joins those axes", FlattenAxes},
      {"unflatten(x, dim, sizes)", "Splits one axis",
       [](Call& c) -> Value {
         const int axis = Named(c, 1, c.Input(0).shape());
         return Regroup(c, c.Input(0), axis, axis, c.Integers(2));
       }},
      {"unsqueeze(x, dim)", "Adds an axis of size 1",
       [](Call& c) -> Value {
         const int axis = Named(c, 1, c.Input(0).shape().Appended(1));
         return Regroup(c, c.Input(0), axis, axis - 1, {1});
       }},
      {"squeeze(x, dim)", "Removes an axis of size 1", Squeeze},
      {"transpose|swapaxes(x, dim0, dim1)", "Swaps two axes",
       [](Call& c) -> Value {
         const Tensor x = c.Input(0);
         return Swap(x, Named(c, 1, x.shape()), Named(c, 2, x.shape()));
       }},
      {".T|t(x)", "A matrix's transpose", TransposeMatrix},
      {".mT(x)", "Swaps the last two axes",
       [](Call& c) -> Value { return Swap(c.Input(0), -2, -1); }},
      {"permute(x, *dims)", "The axes in that order", PermuteAxes},
      {"expand(x, *shape)", "Broadcast to a shape, where -1 keeps a size", ExpandAxes},
      {"expand_as(x, other)", "Broadcast to the shape of another tensor",
       [](Call& c) -> Value { return Expand(c.Input(0), c.Operand(1).shape()); }},
      {"repeat(x, *repeats)", "Tiles each axis", Repeat},
      {"repeat_interleave(x, repeats, dim)", "Repeats each place along an axis",
       [](Call& c) -> Value {
         return RepeatAlong(c, c.Input(0), Named(c, 2, c.Input(0).shape()), c.Integer(1), true);
       }},
      {"flip(x, *dims)", "Reverses those axes", Flip},
      {"contiguous(x)", "x itself", [](Call& c) -> Value { return c.Operand(0); }},
      {"clone(x)", "A copy", [](Call& c) -> Value { return c.Operand(0); }},
      {"to|type_as(x, other=None)", "x, converted to a dtype or to that of another tensor",
       ConvertTo},
      {".dtype(x)", "torch.float32, torch.long or torch.bool. Any call may be given dtype=",
       [](Call& c) -> Value { return c[0].type == Type::kCount ? Type::kWhole : c[0].type; }},
      {".device(x)", "None. Any call may be given device=", [](Call&) { return Value(); }},
  };
}

}  // namespace ablate::formula
