#ifndef HARNESS_OPS_LAZY_H_
#define HARNESS_OPS_LAZY_H_

#include <memory>
#include <optional>
#include <utility>

#include "harness/kernels/combine.h"
#include "harness/kernels/pointwise.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// A number, a tensor, or an elementwise expression of them that has not been computed yet. A whole
// expression becomes one fused op: (Apply(Function::kTanh, Lazy(x) * 0.5) * Lazy(gain)).Evaluate().
// Shapes broadcast, and numbers alone are computed at once, in double precision.
class Lazy {
 public:
  Lazy(double number) : number_(number) {}  // NOLINT(google-explicit-constructor)
  explicit Lazy(const Tensor& tensor);

  std::optional<double> number() const { return node_ ? std::nullopt : std::optional(number_); }
  Shape shape() const;

  // Computes it, once. A number gives a tensor with no axes.
  Tensor Evaluate() const;

  // Not kRelu, whose kink must be frozen: write that with kSelect.
  friend Lazy Apply(Function function, const Lazy& x);
  friend Lazy Combine(Operator op, const Lazy& a, const Lazy& b, const Lazy& c);

 private:
  struct Node;

  explicit Lazy(std::shared_ptr<Node> node) : node_(std::move(node)) {}
  Lazy Affine(double scale, double shift) const;

  std::shared_ptr<Node> node_;
  double number_ = 0;
};

Lazy Apply(Function function, const Lazy& x);
Lazy Combine(Operator op, const Lazy& a, const Lazy& b = 0, const Lazy& c = 0);

// Context::progress, in a form whose changes an exported model can follow.
Lazy TrainingProgress(double progress);

inline Lazy operator+(const Lazy& a, const Lazy& b) { return Combine(Operator::kAdd, a, b); }
inline Lazy operator-(const Lazy& a, const Lazy& b) { return Combine(Operator::kSubtract, a, b); }
inline Lazy operator*(const Lazy& a, const Lazy& b) { return Combine(Operator::kMultiply, a, b); }
inline Lazy operator/(const Lazy& a, const Lazy& b) { return Combine(Operator::kDivide, a, b); }
inline Lazy operator<(const Lazy& a, const Lazy& b) { return Combine(Operator::kLess, a, b); }
inline Lazy operator<=(const Lazy& a, const Lazy& b) { return Combine(Operator::kLessEqual, a, b); }
inline Lazy Equal(const Lazy& a, const Lazy& b) { return Combine(Operator::kEqual, a, b); }
inline Lazy Where(const Lazy& condition, const Lazy& a, const Lazy& b) {
  return Combine(Operator::kSelect, condition, a, b);
}

}  // namespace ablate

#endif  // HARNESS_OPS_LAZY_H_
