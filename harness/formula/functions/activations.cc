#include "harness/formula/call.h"
#include "harness/ops/layout.h"

namespace ablate::formula {
namespace {

template <Function kFunction>
Value Activate(Call& c) {
  return Apply(kFunction, c.Operand(0));
}

// At a kink the gradient is that of the flat side, as in PyTorch.
Lazy Between(const Lazy& x, double low, double high) {
  return Where(x <= low, low, Where(high <= x, high, x));
}

Lazy Softplus(const Lazy& x) { return Apply(Function::kSoftplus, x); }

Lazy Elu(const Lazy& x, const Lazy& alpha) {
  const Lazy unit = Apply(Function::kElu, x);
  return alpha.number() == 1 ? unit : Where(x <= 0, unit * alpha, x);
}

Value Gelu(Call& c) {
  if (c.Text(1) != "none" && c.Text(1) != "tanh") c.Fail("'approximate' is 'none' or 'tanh'");
  return Apply(c.Text(1) == "tanh" ? Function::kGeluTanh : Function::kGeluErf, c.Operand(0));
}

Value Glu(Call& c) {
  const Tensor x = c.Input(0);
  const int axis = c.Axis(1, x.shape());
  if (x.dim(axis) % 2 != 0) c.Fail("cannot halve axis ", axis, " of ", x.shape());
  const int64_t half = x.dim(axis) / 2;
  return Lazy(Slice(x, axis, 0, half)) *
         Apply(Function::kSigmoid, Lazy(Slice(x, axis, half, half)));
}

}  // namespace

std::vector<Builtin> ActivationFunctions() {
  return {
      {"relu(x)", "x above 0, else 0",
       [](Call& c) -> Value { return Where(c.Operand(0) <= 0, 0, c.Operand(0)); }},
      {"leaky_relu(x, negative_slope=0.01)", "x above 0, else negative_slope * x",
       [](Call& c) -> Value {
         return Where(c.Operand(0) <= 0, c.Operand(0) * c.Operand(1), c.Operand(0));
       }},
      {"relu6(x)", "x, kept from 0 to 6",
       [](Call& c) -> Value { return Between(c.Operand(0), 0, 6); }},
      {"hardtanh(x, min_val=-1, max_val=1)", "x, kept within the bounds",
       [](Call& c) -> Value {
         if (c.Number(1) > c.Number(2)) c.Fail("min_val is above max_val");
         return Between(c.Operand(0), c.Number(1), c.Number(2));
       }},
      {"hardsigmoid(x)", "relu6(x + 3) / 6",
       [](Call& c) -> Value { return Between(c.Operand(0) + 3, 0, 6) / 6; }},
      {"hardswish(x)", "x * hardsigmoid(x)",
       [](Call& c) -> Value { return c.Operand(0) * Between(c.Operand(0) + 3, 0, 6) / 6; }},
      {"sigmoid|expit(x)", "1 / (1 + exp(-x))", Activate<Function::kSigmoid>},
      {"logsigmoid(x)", "log(sigmoid(x))",
       [](Call& c) -> Value { return Softplus(c.Operand(0) * -1) * -1; }},
      {"tanh(x)", "The hyperbolic tangent", Activate<Function::kTanh>},
      {"softsign(x)", "x / (1 + abs(x))",
       [](Call& c) -> Value { return c.Operand(0) / (1 + Abs(c.Operand(0))); }},
      {"softplus(x, beta=1)", "log(1 + exp(beta * x)) / beta",
       [](Call& c) -> Value { return Softplus(c.Operand(0) * c.Operand(1)) * (1 / c.Operand(1)); }},
      {"silu|swish(x)", "x * sigmoid(x)", Activate<Function::kSwish>},
      {"gelu(x, approximate='none')", "x Φ(x), or with 'tanh' its approximation", Gelu},
      {"mish(x)", "x * tanh(softplus(x))",
       [](Call& c) -> Value {
         return c.Operand(0) * Apply(Function::kTanh, Softplus(c.Operand(0)));
       }},
      {"elu(x, alpha=1)", "x above 0, else alpha * expm1(x)",
       [](Call& c) -> Value { return Elu(c.Operand(0), c.Operand(1)); }},
      {"celu(x, alpha=1)", "alpha * elu(x / alpha)",
       [](Call& c) -> Value { return c.Operand(1) * Elu(c.Operand(0) / c.Operand(1), 1); }},
      {"selu(x)", "1.0507 * elu(x, 1.6733)",
       [](Call& c) -> Value { return Elu(c.Operand(0), 1.6732632423543772) * 1.0507009873554805; }},
      {"glu(x, dim=-1)", "The first half times the sigmoid of the second", Glu},
  };
}

}  // namespace ablate::formula
