#include "harness/tensor/graph.h"

namespace ablate {

GraphOperand::GraphOperand(const GraphOperand& other) = default;
GraphOperand& GraphOperand::operator=(const GraphOperand& other) = default;
GraphOperand::~GraphOperand() = default;

GraphOperand::GraphOperand(const std::vector<Tensor>& tensors) {
  auto& values = content.emplace<std::vector<Value>>();
  for (const Tensor& tensor : tensors) values.push_back({tensor.node()});
}

GraphOperand::GraphOperand(const Shape& shape) {
  auto& sizes = content.emplace<std::vector<int64_t>>();
  for (int axis = 0; axis < shape.rank(); ++axis) sizes.push_back(shape[axis]);
}

void Graph::RequireRecorded(int value) const {
  CHECK_SHAPES(
      value >= 0,
      "it fills a tensor in C++, which has no form in PyTorch; make that from Constant and "
      "the ops of harness/ops/integers.h");
}

void Graph::Add(Node::Kind kind, std::string_view name, std::vector<GraphOperand> operands) {
  for (const GraphOperand& operand : operands) {
    if (const auto* value = operand.As<GraphOperand::Value>()) RequireRecorded(value->id);
    if (const auto* values = operand.As<std::vector<GraphOperand::Value>>()) {
      for (const GraphOperand::Value value : *values) RequireRecorded(value.id);
    }
  }
  nodes_.push_back({kind, std::string(name), std::move(operands), {}, call_});
}

int Graph::NewValue(const Shape& shape, bool is_array) {
  const int value = static_cast<int>(values_.size());
  values_.push_back({static_cast<int>(nodes_.size()) - 1, shape, is_array});
  nodes_.back().results.push_back(value);
  return value;
}

int Graph::BeginCall(const Callee& callee, std::string_view method,
                     std::span<const CallArgument> arguments) {
  std::vector<std::string_view> names;
  std::vector<GraphOperand> operands;
  for (const auto& [name, operand] : arguments) {
    if (operand == GraphOperand()) continue;
    names.push_back(name);
    operands.push_back(operand);
  }
  Add(Node::Kind::kCall, method, std::move(operands));
  nodes_.back().callee = callee;
  nodes_.back().argument_names = std::move(names);
  return call_ = static_cast<int>(nodes_.size()) - 1;
}

int Graph::BeginCallback(int owner, const Tensor& x) {
  const CallArgument argument = {"z", x};
  Node& node = nodes_[BeginCall({}, "branch", {&argument, 1})];
  node.kind = Node::Kind::kCallback;
  node.owner = owner;
  return call_;
}

void Graph::EndCall(std::span<const Tensor> results) {
  Node& call = nodes_[call_];
  for (const Tensor& result : results) {
    if (!result) continue;
    RequireRecorded(result.node());
    call.results.push_back(result.node());
  }
  call.end = static_cast<int>(nodes_.size());
  call_ = call.parent;
}

}  // namespace ablate
