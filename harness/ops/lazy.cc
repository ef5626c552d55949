#include "harness/ops/lazy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "harness/ops/arithmetic.h"
#include "harness/ops/fused.h"
#include "harness/ops/strided.h"
#include "harness/tensor/graph.h"

namespace ablate {
namespace {

constexpr int kMaxSteps = 32;  // of one fused op, so that its blocks fit in the cache

struct OperatorInfo {
  const char* name;  // in errors
  int operands;
  const char* in_graph;
};

// In Operator's order.
constexpr auto kOperators = std::to_array<OperatorInfo>({{"copy", 1, "copy"},
                                                         {"add", 2, "add"},
                                                         {"subtract", 2, "subtract"},
                                                         {"multiply", 2, "multiply"},
                                                         {"divide", 2, "divide"},
                                                         {"divide", 3, "over_square"},
                                                         {"where", 3, "where"},
                                                         {"compare", 2, "less"},
                                                         {"compare", 2, "less_equal"},
                                                         {"compare", 2, "equal"},
                                                         {"floor", 1, "floor"},
                                                         {"round", 1, "round"},
                                                         {"divide", 2, "floor_divide"},
                                                         {"power", 3, "power_error"}});

double Fold(Operator op, double a, double b, double c) {
  switch (op) {
      // clang-format off
    case Operator::kCopy:       return a;
    case Operator::kAdd:        return a + b;
    case Operator::kSubtract:   return a - b;
    case Operator::kMultiply:   return a * b;
    case Operator::kDivide:     return a / b;
    case Operator::kOverSquare: return a * b / (c * c);
    case Operator::kSelect:     return a != 0 ? b : c;
    case Operator::kLess:       return a < b ? 1 : 0;
    case Operator::kLessEqual:  return a <= b ? 1 : 0;
    case Operator::kEqual:      return a == b ? 1 : 0;
    case Operator::kFloor:      return std::floor(a);
    case Operator::kRound:      return std::nearbyint(a);
    case Operator::kFloorDivide: return kernels::FloorDivide(a, b);
    case Operator::kPowerError: return 0;
      // clang-format on
  }
  return a;
}

double Fold(Function function, double x) {
  const double gelu_inner = std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
  switch (function) {
      // clang-format off
    case Function::kRelu:        return std::max(x, 0.0);
    case Function::kSquaredRelu: return std::max(x, 0.0) * x;
    case Function::kGeluTanh:    return x / 2 * (1 + std::tanh(gelu_inner));
    case Function::kGeluErf:     return x / 2 * (1 + std::erf(x / std::numbers::sqrt2));
    case Function::kSwish:       return x / (1 + std::exp(-x));
    case Function::kElu:         return x > 0 ? x : std::expm1(x);
    case Function::kSigmoid:     return 1 / (1 + std::exp(-x));
    case Function::kSoftplus:    return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    case Function::kTanh:        return std::tanh(x);
    case Function::kExp:         return std::exp(x);
    case Function::kLog:         return std::log(x);
    case Function::kReciprocal:  return 1 / x;
    case Function::kInverseSqrt: return 1 / std::sqrt(x);
    case Function::kSqrt:        return std::sqrt(x);
    case Function::kSin:         return std::sin(x);
    case Function::kCos:         return std::cos(x);
    case Function::kAtan:        return std::atan(x);
    case Function::kErf:         return std::erf(x);
    case Function::kLog1p:       return std::log1p(x);
    case Function::kExpm1:       return std::expm1(x);
      // clang-format on
  }
  return x;
}

// One step needs no fusing, and its plain op keeps less for the derivative.
Tensor Unfused(const FusedStep& step, const Tensor& a, const Tensor& b) {
  if (step.function) return Apply(*step.function, a);
  if (step.op == Operator::kCopy && step.shift == 0) return a * step.scale;
  if (step.op == Operator::kCopy && step.scale == 1) return a + step.shift;
  if (step.scale != 1 || step.shift != 0) return {};
  if (step.op == Operator::kAdd) return a + b;
  if (step.op == Operator::kSubtract) return a - b;
  return step.op == Operator::kMultiply ? a * b : Tensor();
}

}  // namespace

struct Lazy::Node {
  Shape shape;
  Tensor value;  // once computed; the rest then has no meaning
  FusedStep step;
  std::vector<std::shared_ptr<Node>> operands;
  int steps = 0;  // at most this many are yet to be computed

  static Lazy Make(const Shape& shape, const FusedStep& step,
                   std::vector<std::shared_ptr<Node>> operands) {
    int steps = 1;
    for (const auto& operand : operands) {
      // A smaller operand is computed at its own size.
      if (operand->shape.size() < shape.size() || steps + operand->steps > kMaxSteps) {
        operand->Compute();
      }
      steps += operand->steps;
    }
    return Lazy(std::make_shared<Node>(Node{shape, {}, step, std::move(operands), steps}));
  }

  // Computed nodes go to `inputs`, and the others, after their operands, to `pending`.
  void Collect(std::vector<Node*>& inputs, std::vector<Node*>& pending) {
    std::vector<Node*>& list = value ? inputs : pending;
    if (std::ranges::count(list, this) > 0) return;
    for (const auto& operand : operands) operand->Collect(inputs, pending);
    list.push_back(this);
  }

  Tensor Fuse() {
    std::vector<Node*> nodes;
    std::vector<Node*> pending;
    Collect(nodes, pending);
    std::vector<Tensor> inputs(nodes.size());
    std::ranges::transform(nodes, inputs.begin(), &Node::value);
    nodes.insert(nodes.end(), pending.begin(), pending.end());
    std::vector<FusedStep> program;
    for (const Node* node : pending) {
      program.push_back(node->step);
      for (size_t i = 0; i < node->operands.size(); ++i) {
        program.back().operands[i] =
            static_cast<int>(std::ranges::find(nodes, node->operands[i].get()) - nodes.begin());
      }
    }
    return Fused(shape, std::move(inputs), std::move(program));
  }

  void Compute() {
    if (value) return;
    if (operands.front()->value && operands.back()->value) {
      value = Unfused(step, operands.front()->value, operands.back()->value);
    }
    if (!value) value = Fuse();
    operands.clear();
    steps = 0;
  }
};

Lazy::Lazy(const Tensor& tensor) : node_(std::make_shared<Node>(Node{tensor.shape(), tensor})) {}

Shape Lazy::shape() const { return node_ ? node_->shape : Shape(); }

Tensor Lazy::Evaluate() const {
  if (!node_) return Full({}, number_);
  node_->Compute();
  return node_->value;
}

// Joins the step before it, unless that would round otherwise.
Lazy Lazy::Affine(double scale, double shift) const {
  if (scale == 1 && shift == 0) return *this;
  const FusedStep& before = node_->step;
  const bool joins = !node_->value && !before.function && before.shift == 0;
  FusedStep step = joins ? before : FusedStep();
  step.scale = static_cast<float>(step.scale * scale);
  step.shift = static_cast<float>(shift);
  return Node::Make(shape(), step, joins ? node_->operands : std::vector{node_});
}

Lazy TrainingProgress(double progress) {
  if (!IsRecording()) return progress;
  return Lazy(Record("progress", [&] { return Full({}, progress); }));
}

Lazy Apply(Function function, const Lazy& x) {
  if (!x.node_) return Fold(function, x.number_);
  if (IsRecording()) return Lazy(Apply(function, x.Evaluate()));
  return Lazy::Node::Make(x.shape(), {.function = function}, {x.node_});
}

Lazy Combine(Operator op, const Lazy& a, const Lazy& b, const Lazy& c) {
  if (!a.node_ && !b.node_ && !c.node_) return Fold(op, a.number_, b.number_, c.number_);
  if (IsRecording()) {  // step by step, and so unfused
    if (op == Operator::kSelect && !a.node_) return a.number_ != 0 ? b : c;
    const auto operand = [](const Lazy& x) {
      return x.node_ ? GraphOperand(x.Evaluate()) : x.number_;
    };
    return Lazy(Record(
        kOperators[static_cast<size_t>(op)].in_graph,
        [&] { return Combine(op, a, b, c).Evaluate(); }, operand(a), operand(b), operand(c)));
  }
  if (!a.node_ || !b.node_) {
    const Lazy& tensor = a.node_ ? a : b;
    const double number = a.node_ ? b.number_ : a.number_;
    if (op == Operator::kAdd) return tensor.Affine(1, number);
    if (op == Operator::kMultiply) return tensor.Affine(number, 0);
    if (op == Operator::kSubtract) return a.node_ ? a.Affine(1, -number) : b.Affine(-1, number);
  }
  const auto [name, count, in_graph] = kOperators[static_cast<size_t>(op)];
  Shape shape;
  std::vector<std::shared_ptr<Lazy::Node>> operands;
  for (const Lazy* operand : {&a, &b, &c}) {
    if (std::ssize(operands) == count) break;
    shape = strided::Broadcast(shape, operand->shape(), name);
    operands.push_back(operand->node_ ? operand->node_ : Lazy(operand->Evaluate()).node_);
  }
  return Lazy::Node::Make(shape, {.op = op}, std::move(operands));
}

}  // namespace ablate
