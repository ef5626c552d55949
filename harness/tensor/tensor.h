#ifndef HARNESS_TENSOR_TENSOR_H_
#define HARNESS_TENSOR_TENSOR_H_

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "absl/functional/function_ref.h"
#include "harness/kernels/destination.h"
#include "harness/tensor/shape.h"

namespace ablate {

// A shared handle on row-major numbers in the current Pass's arena. Only ops read or write them;
// in a shape-only pass data() is null.
template <typename T>
class Array {
 public:
  Array() = default;

  static Array Empty(const Shape& shape);

  // Calls `fill` on the new numbers, unless the pass is shape-only.
  static Array Filled(const Shape& shape, absl::FunctionRef<void(std::span<T>)> fill);

  // Numbers that live elsewhere, and outlive the pass.
  static Array Borrowed(const Shape& shape, const T* data);

  explicit operator bool() const { return defined_; }
  const Shape& shape() const { return shape_; }
  int64_t dim(int axis) const { return shape_[axis]; }
  int64_t size() const { return shape_.size(); }
  T* data() const { return static_cast<T*>(block_.get()); }
  std::span<T> values() const { return {data(), static_cast<size_t>(size())}; }

  // The same numbers under another shape.
  Array Reshaped(const Shape& shape) const;

  // Which value of a Graph it is, or -1 if none was being recorded.
  int node() const { return node_; }

 private:
  friend class Graph;

  Array(const Shape& shape, std::shared_ptr<void> block)
      : shape_(shape), block_(std::move(block)), defined_(true) {}

  Shape shape_;
  std::shared_ptr<void> block_;
  bool defined_ = false;
  int node_ = -1;
};

// Token ids, lengths and discrete choices. They have no gradient.
using Indices = Array<int32_t>;

// A shared handle on a tensor's gradient, which gets its memory when first written. It is apart
// from the values, so that an op which needs only the gradient lets those go.
class Gradient {
 public:
  Gradient() = default;
  static Gradient OfSize(int64_t size);
  static Gradient Into(std::span<float> memory);

  // Whether anything wants this gradient. If not, the writers below give null.
  explicit operator bool() const { return state_ != nullptr; }

  // For a kernel that writes every number: the first writer overwrites, later ones add.
  kernels::Destination ForWriting() const;

  // For a kernel that adds: zeros at first.
  float* ForAdding() const;

  bool written() const;
  const float* data() const;  // null unless written

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Floats that may be differentiated.
class Tensor : public Array<float> {
 public:
  Tensor() = default;
  Tensor(Array<float> values, Gradient gradient = {})  // NOLINT(google-explicit-constructor)
      : Array<float>(std::move(values)), gradient_(std::move(gradient)) {}

  // As Array's, but a Tensor: `flag ? Tensor::Empty(shape) : x` would else drop x's gradient.
  static Tensor Empty(const Shape& shape) { return Array::Empty(shape); }
  static Tensor Filled(const Shape& shape, absl::FunctionRef<void(std::span<float>)> fill) {
    return Array::Filled(shape, fill);
  }
  static Tensor Borrowed(const Shape& shape, const float* data) {
    return Array::Borrowed(shape, data);
  }

  // A tensor whose gradient Pass::Backward will find, such as an input under attack.
  static Tensor Leaf(const Array<float>& values) {
    return {values, Gradient::OfSize(values.size())};
  }

  const Gradient& gradient() const { return gradient_; }

  // The same values, through which no gradient flows.
  Tensor Detached() const;

  Tensor Reshaped(const Shape& shape) const { return {Array<float>::Reshaped(shape), gradient_}; }

 private:
  Gradient gradient_;
};

}  // namespace ablate

#endif  // HARNESS_TENSOR_TENSOR_H_
