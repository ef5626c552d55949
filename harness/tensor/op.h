#ifndef HARNESS_TENSOR_OP_H_
#define HARNESS_TENSOR_OP_H_

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "harness/tensor/pass.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// The frame of a primitive op, which keeps its forward pass and its derivative side by side:
//
//   const Op op("square");
//   const Tensor y = Tensor::Empty(x.shape());
//   if (op.computes()) kernels::Square(x.data(), x.size(), y.data());
//   return op.Result(y, {x}, [x](const float* dy) {
//     kernels::SquareBackward(x.data(), dy, x.size(), x.gradient().ForWriting());
//   });
//
// The derivative keeps alive what it captures, so capture x.gradient() where that is enough.
class Op {
 public:
  using Inputs = std::initializer_list<std::reference_wrapper<const Tensor>>;

  // `flops`: twice the multiply-adds of the op's forward products.
  explicit Op(std::string_view name, double flops = 0);
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;
  ~Op();

  // False in a shape-only pass, where tensors have no memory and derivatives are not called.
  bool computes() const;

  // Whether a derivative with these inputs would be recorded.
  bool Differentiates(Inputs inputs) const;

  // `y`, with `derivative` to be called on its gradient. Absent inputs are allowed.
  Tensor Result(const Array<float>& y, Inputs inputs,
                absl::AnyInvocable<void(const float* dy)> derivative) const;
  Tensor ResultOfMany(const Array<float>& y, std::span<const Tensor> inputs,
                      absl::AnyInvocable<void(const float* dy)> derivative) const;

  // An op passes each discrete choice through Freeze before it acts on it; see FrozenChoices.
  bool freezes() const { return pass_.options_.choices != nullptr; }
  template <typename T>
  void Freeze(std::span<T> choice) const {
    if (freezes()) FreezeBytes(std::as_writable_bytes(choice));
  }

 private:
  void FreezeBytes(std::span<std::byte> choice) const;

  Pass& pass_;
  std::string_view name_;
  double flops_;
  double start_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_TENSOR_OP_H_
