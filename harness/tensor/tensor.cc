#include "harness/tensor/tensor.h"

#include <algorithm>

#include "harness/tensor/arena.h"
#include "harness/tensor/graph.h"
#include "harness/tensor/pass.h"

namespace ablate {

template <typename T>
Array<T> Array<T>::Empty(const Shape& shape) {
  return Array(shape, Pass::Current().arena().Allocate(shape.size()));
}

template <typename T>
Array<T> Array<T>::Filled(const Shape& shape, absl::FunctionRef<void(std::span<T>)> fill) {
  Array result = Empty(shape);
  if (result.data() != nullptr) fill(result.values());
  return result;
}

template <typename T>
Array<T> Array<T>::Borrowed(const Shape& shape, const T* data) {
  return Array(shape, std::shared_ptr<void>(std::shared_ptr<void>(), const_cast<T*>(data)));
}

template <typename T>
Array<T> Array<T>::Reshaped(const Shape& shape) const {
  if (IsRecording()) return Record("reshape", [&] { return Reshaped(shape); }, *this, shape);
  CHECK_SHAPES(defined_ && shape.size() == size(), "cannot reshape ", shape_, " to ", shape);
  return Array(shape, block_);
}

template class Array<float>;
template class Array<int32_t>;

Tensor Tensor::Detached() const {
  if (IsRecording()) return Record("detach", [&] { return Detached(); }, *this);
  return {static_cast<const Array<float>&>(*this), {}};
}

struct Gradient::State {
  int64_t size = 0;
  Array<float> memory;
  bool written = false;
};

Gradient Gradient::OfSize(int64_t size) {
  Gradient result;
  result.state_ = std::make_shared<State>(State{.size = size});
  return result;
}

Gradient Gradient::Into(std::span<float> memory) {
  Gradient result = OfSize(std::ssize(memory));
  result.state_->memory = Array<float>::Borrowed({std::ssize(memory)}, memory.data());
  return result;
}

kernels::Destination Gradient::ForWriting() const {
  if (state_ == nullptr) return {};
  if (!state_->memory) state_->memory = Array<float>::Empty({state_->size});
  return {state_->memory.data(), std::exchange(state_->written, true)};
}

float* Gradient::ForAdding() const {
  const auto [data, accumulate] = ForWriting();
  if (data != nullptr && !accumulate) std::fill_n(data, state_->size, 0.0F);
  return data;
}

bool Gradient::written() const { return state_ != nullptr && state_->written; }

const float* Gradient::data() const { return written() ? state_->memory.data() : nullptr; }

}  // namespace ablate
