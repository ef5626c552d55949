#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "harness/formula/call.h"
#include "harness/formula/error.h"
#include "harness/ops/arithmetic.h"
#include "harness/ops/indexing.h"
#include "harness/ops/layout.h"
#include "harness/ops/restride.h"

namespace ablate::formula {
namespace {

struct Places {
  int64_t first, step, count;
};

Places PlacesOf(const Call& c, const Range& range, int64_t size) {
  const auto bound = [&](size_t i, int64_t fallback) {
    if (i >= range.bounds.size() || range.bounds[i].As<None>() != nullptr) return fallback;
    return c.Integer(range.bounds[i], 1);
  };
  const auto within = [&](int64_t place) {
    return std::clamp<int64_t>(place < 0 ? place + size : place, 0, size);
  };
  const int64_t first = within(bound(0, 0));
  const int64_t step = bound(2, 1);
  if (step < 1) c.Fail("a step must be above 0; flip reverses an axis");
  return {first, step, std::max<int64_t>(0, (within(bound(1, size)) - first + step - 1) / step)};
}

int64_t PlaceOf(const Call& c, int64_t index, int64_t size) {
  if (index < -size || index >= size) c.Fail("no place ", index, " among ", size);
  return index < 0 ? index + size : index;
}

// With `axis` replaced by the axes of `index`, whose numbers choose along it.
Tensor Take(const Call& c, const Tensor& x, int axis, const Tensor& index) {
  const int64_t size = x.dim(axis);
  const Indices ids = Indices::Filled({index.size()}, [&](std::span<int32_t> places) {
    std::ranges::transform(index.values(), places.begin(), [&](float place) {
      return static_cast<int32_t>(PlaceOf(c, c.Integer(double{place}, 1), size));
    });
  });
  const Tensor front = MoveAxis(x, axis, 0);
  const Tensor rows = GatherRows(front.Reshaped({size, x.size() / size}), ids);
  std::vector<int64_t> sizes = SizesOf(x.shape().Without(axis));
  const std::vector<int64_t> inserted = SizesOf(index.shape());
  sizes.insert(sizes.begin() + axis, inserted.begin(), inserted.end());
  return MoveAxis(rows.Reshaped(front.shape().With(0, index.size())), 0, axis)
      .Reshaped(ShapeOf(sizes));
}

Value ItemsOfTuple(const Call& c, const std::vector<Value>& items) {
  if (c.Items(1).size() != 1) c.Fail("a tuple takes one index");
  if (c[0].As<Tuple>()->nested) c.Fail("a tuple with tuples inside it takes no index");
  const Value& index = c.Items(1)[0];
  if (index.As<Range>() == nullptr) {
    Value item = items[PlaceOf(c, c.Integer(index, 1), std::ssize(items))];
    item.from_length |= index.from_length;
    return item;
  }
  const auto [first, step, count] = PlacesOf(c, *index.As<Range>(), std::ssize(items));
  Tuple part = {.is_list = c[0].As<Tuple>()->is_list};
  for (int64_t i = 0; i < count; ++i) part.items.push_back(items[first + i * step]);
  return part;
}

Value Subscript(Call& c) {
  if (const auto* tuple = c[0].As<Tuple>()) return ItemsOfTuple(c, tuple->items);
  Tensor x = c.Input(0);
  const std::span<const Value> indices = c.Items(1);
  const int64_t dots =
      std::ranges::count_if(indices, [](const Value& i) { return i.As<Ellipsis>() != nullptr; });
  const int64_t added =
      std::ranges::count_if(indices, [](const Value& i) { return i.As<None>() != nullptr; });
  const int64_t unnamed = x.shape().rank() - (std::ssize(indices) - dots - added);
  if (unnamed < 0) c.Fail("too many indices for ", x.shape());
  if (dots > 1 || std::ranges::count_if(indices, &Value::IsTensor) > 1)
    c.Fail("at most one '...' and one tensor");
  if (std::ranges::count(indices, Type::kTruth, &Value::type) > 0) {
    c.Fail(
        "truth values as an index would make a shape that depends on the data; use "
        "where(condition, x, 0), or .long() for places");
  }
  int axis = 0;
  for (const Value& index : indices) {
    if (index.As<Ellipsis>() != nullptr) {
      axis += static_cast<int>(unnamed);
    } else if (index.As<None>() != nullptr) {
      x = MoveAxis(x.Reshaped(x.shape().Appended(1)), -1, axis++);
    } else if (const auto* range = index.As<Range>()) {
      const auto [first, step, count] = PlacesOf(c, *range, x.dim(axis));
      if (count == 0) throw EmptySlice("subscript: this slice of " + c[0].Describe() + " is empty");
      const auto given = [](const Value& bound) { return bound.As<None>() == nullptr; };
      if (std::ranges::any_of(range->bounds, given)) c.WorksAlong(x.dim(axis));
      x = Stride(x, axis++, first, step, count);
    } else if (index.IsTensor()) {
      c.WorksAlong(x.dim(axis));
      x = Take(c, x, axis, c.Input(index, 1));
      axis += index.As<Lazy>()->shape().rank();
    } else {
      c.WorksAlong(x.dim(axis));
      x = Slice(x, axis, PlaceOf(c, c.Integer(index, 1), x.dim(axis)), 1)
              .Reshaped(x.shape().Without(axis));
    }
  }
  return x;
}

// Pieces of `size`, and perhaps a shorter last one.
Tuple Pieces(const Call& c, const Tensor& x, int axis, int64_t size) {
  if (size < 1 || (x.dim(axis) - 1) / size >= int64_t{kMaxTupleItems}) {
    c.Fail("cannot cut ", x.dim(axis), " places into at most ", kMaxTupleItems, " pieces of ",
           size);
  }
  Tuple pieces;
  for (int64_t first = 0; first < x.dim(axis); first += size) {
    pieces.items.emplace_back(Slice(x, axis, first, std::min(size, x.dim(axis) - first)));
  }
  return pieces;
}

Value Chunk(Call& c) {
  const Tensor x = c.Input(0);
  const int axis = c.Axis(2, x.shape());
  if (c.Integer(1) < 1) c.Fail("'chunks' must be above 0");
  return Pieces(c, x, axis, (x.dim(axis) - 1) / c.Integer(1) + 1);
}

Value Split(Call& c) {
  const Tensor x = c.Input(0);
  const int axis = c.Axis(2, x.shape());
  if (c[1].DependsOnLength()) c.MixesPositions();
  if (c[1].IsNumber()) return Pieces(c, x, axis, c.Integer(1));
  Tuple pieces;
  int64_t first = 0;
  for (const int64_t size : c.Integers(1)) {
    if (size < 1) c.Fail("a piece of ", size);
    pieces.items.emplace_back(Slice(x, axis, first, size));
    first += size;
  }
  if (first != x.dim(axis))
    c.Fail("the sizes add up to ", first, ", but axis ", axis, " of ", x.shape(), " has ",
           x.dim(axis));
  return pieces;
}

Value Unbind(Call& c) {
  const Tensor x = c.Input(0);
  const int axis = c.Axis(1, x.shape());
  Tuple pieces = Pieces(c, x, axis, 1);
  for (Value& piece : pieces.items) piece = c.Input(piece, 0).Reshaped(x.shape().Without(axis));
  return pieces;
}

// In halves, so that many pieces are each copied few times.
Tensor Join(std::span<const Tensor> pieces, int axis) {
  if (pieces.size() == 1) return pieces[0];
  const Tensor first = Join(pieces.first(pieces.size() / 2), axis);
  return Concat(first, Join(pieces.subspan(pieces.size() / 2), axis), axis);
}

template <bool kNewAxis>
Value Concatenate(Call& c) {
  if (c[0].As<Tuple>() == nullptr || c.Items(0).empty())
    c.Fail("needs a list of tensors, as in [a, b]");
  std::vector<Tensor> pieces;
  int axis = 0;
  for (const Value& item : c.Items(0)) {
    Tensor x = c.Input(item, 0);
    if (kNewAxis)
      x = MoveAxis(x.Reshaped(x.shape().Appended(1)), -1, static_cast<int>(c.Integer(1)));
    axis = c.Axis(1, x.shape());
    pieces.push_back(x);
  }
  return Join(pieces, axis);
}

Value Pad(Call& c) {
  Tensor x = c.Input(0);
  const std::vector<int64_t> amounts = c.Integers(1);
  if (c.Text(2) != "constant") c.Fail("the only mode is 'constant'");
  if (amounts.size() % 2 != 0) c.Fail("needs two amounts for each axis, from the last");
  for (int i = 0; i < std::ssize(amounts); i += 2) {
    const int axis = x.shape().Axis(-1 - i / 2);
    const int64_t count = amounts[i] + x.dim(axis) + amounts[i + 1];
    if (amounts[i] == 0 && amounts[i + 1] == 0) continue;
    if (count < 1) throw EmptySlice("pad: nothing remains of " + c[0].Describe());
    if (std::min<int64_t>(amounts[i], 0) + std::min<int64_t>(amounts[i + 1], 0) < -x.dim(axis))
      throw EmptySlice("pad: cuts more places than there are in " + c[0].Describe());
    c.WorksAlong(x.dim(axis));
    const Tensor padded = Slice(x, axis, -amounts[i], count);
    x = c.Number(3) == 0 ? padded
                         : Where(Lazy(Slice(Full(x.shape(), 1), axis, -amounts[i], count)),
                                 Lazy(padded), c.Number(3))
                               .Evaluate();
  }
  return x;
}

Value Roll(Call& c) {
  const Tensor x = c.Input(0);
  const int axis = c.Axis(2, x.shape());
  const int64_t size = x.dim(axis);
  const int64_t moved = (c.Integer(1) % size + size) % size;
  if (moved == 0) return x;
  return Concat(Slice(x, axis, size - moved, moved), Slice(x, axis, 0, size - moved), axis);
}

template <bool kLower>
Value Triangle(Call& c) {
  const Shape shape = c.Operand(0).shape();
  const int64_t columns = shape[-1];
  c.WorksAlong(shape[-2] * columns);
  const Lazy ahead(Tensor::Filled({shape[-2], columns}, [&](std::span<float> y) {
    for (int64_t i = 0; i < std::ssize(y); ++i) {
      const int64_t row = i / columns;
      y[i] = static_cast<float>(i % columns - row);
    }
  }));
  const auto diagonal = static_cast<double>(c.Integer(1));
  return Where(kLower ? ahead <= diagonal : diagonal <= ahead, c.Operand(0), 0);
}

Value PairItem(const Call& c, size_t i) {
  if (c[0].As<Tuple>() == nullptr || c.Items(0).size() != 2)
    c.Fail("only max(x, dim) and min(x, dim) have it");
  return c.Items(0)[i];
}

}  // namespace

std::vector<Builtin> IndexingFunctions() {
  return {
      {"[](x, *index)", "Numbers, slices with a step, None, '...' and one list or tensor of places",
       Subscript},
      {":(*bounds)", "", [](Call& c) -> Value { return Range{c[0].As<Tuple>()->items}; }},
      {"()(*items)", "", [](Call& c) { return c[0]; }},
      {"*(items)", "",
       [](Call& c) {
         if (c[0].As<Tuple>() == nullptr) c.Fail("* unpacks a tuple, not ", c[0].Describe());
         Value unpacked = c[0];
         std::get<Tuple>(unpacked.content).unpacked = true;
         return unpacked;
       }},
      {".values(x)", "The first of what max and min give", [](Call& c) { return PairItem(c, 0); }},
      {".indices(x)", "The second", [](Call& c) { return PairItem(c, 1); }},
      {"chunk(x, chunks, dim=0)", "A tuple of that many pieces", Chunk},
      {"split(x, sizes, dim=0)", "A tuple of pieces of one size, or of a list of sizes", Split},
      {"unbind(x, dim=0)", "A tuple of the places along an axis", Unbind},
      {"cat|concat|concatenate(tensors, dim=0)", "Joins tensors along an axis", Concatenate<false>},
      {"stack(tensors, dim=0)", "Joins them along a new axis", Concatenate<true>},
      {"pad(x, pad, mode='constant', value=0)",
       "Adds places before and after each axis, from the last; or cuts them", Pad},
      {"roll(x, shifts, dims)", "Moves places along one axis, the last ones to the start", Roll},
      {"tril(x, diagonal=0)", "Zeros above the diagonal", Triangle<true>},
      {"triu(x, diagonal=0)", "Zeros below it", Triangle<false>},
  };
}

}  // namespace ablate::formula
