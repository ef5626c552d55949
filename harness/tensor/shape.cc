#include "harness/tensor/shape.h"

#include <algorithm>
#include <ostream>

namespace ablate {

Shape::Shape(std::initializer_list<int64_t> sizes) {
  for (const int64_t size : sizes) *this = Appended(size);
}

int Shape::Axis(int axis) const {
  CHECK_SHAPES(-rank_ <= axis && axis < rank_, "no axis ", axis, " in ", *this);
  return axis < 0 ? axis + rank_ : axis;
}

int64_t Shape::SizeOf(int begin, int end) const {
  int64_t product = 1;
  for (int axis = begin; axis < end; ++axis) product *= sizes_[axis];
  return product;
}

Shape Shape::With(int axis, int64_t size) const {
  Shape result = *this;
  result.sizes_[Axis(axis)] = 1;
  CHECK_SHAPES(size <= kMaxSize / std::max<int64_t>(1, result.size()), "an axis of ", size,
               " is too long for ", *this);
  result.sizes_[Axis(axis)] = size;
  return result;
}

Shape Shape::Without(int axis) const {
  Shape result;
  for (int i = 0; i < rank_; ++i) {
    if (i != Axis(axis)) result.sizes_[result.rank_++] = sizes_[i];
  }
  return result;
}

Shape Shape::Appended(int64_t size) const {
  CHECK_SHAPES(
      rank_ < kMaxRank && size > 0 && size <= kMaxSize / std::max<int64_t>(1, this->size()),
      "cannot add an axis of ", size, " to ", *this);
  Shape result = *this;
  result.sizes_[result.rank_++] = size;
  return result;
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  out << '[';
  for (int axis = 0; axis < shape.rank_; ++axis) out << (axis > 0 ? ", " : "") << shape[axis];
  return out << ']';
}

}  // namespace ablate
