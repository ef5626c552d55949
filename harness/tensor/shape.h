#ifndef HARNESS_TENSOR_SHAPE_H_
#define HARNESS_TENSOR_SHAPE_H_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>

#include "harness/tensor/shape_error.h"  // IWYU pragma: export

namespace ablate {

// The sizes of a row-major array's axes. A negative axis counts from the end.
class Shape {
 public:
  static constexpr int kMaxRank = 6;
  static constexpr int64_t kMaxSize = int64_t{1} << 56;  // so that no count of bytes overflows

  Shape() = default;  // of a single number
  Shape(std::initializer_list<int64_t> sizes);

  int rank() const { return rank_; }
  int64_t size() const { return SizeOf(0, rank_); }
  int64_t operator[](int axis) const { return sizes_[Axis(axis)]; }

  // `axis` as counted from the start.
  int Axis(int axis) const;

  // The product of the axes from `begin` up to, but not including, `end`.
  int64_t SizeOf(int begin, int end) const;

  // The product of all axes but the last.
  int64_t rows() const { return SizeOf(0, rank_ - 1); }

  Shape With(int axis, int64_t size) const;
  Shape Without(int axis) const;
  Shape Appended(int64_t size) const;

  bool operator==(const Shape&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Shape& shape);

 private:
  std::array<int64_t, kMaxRank> sizes_{};
  int rank_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_TENSOR_SHAPE_H_
