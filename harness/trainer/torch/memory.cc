#include "harness/trainer/torch/memory.h"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <string_view>

#include "absl/strings/match.h"
#include "harness/graph/trace.h"
#include "harness/training/model_optimizer.h"

namespace ablate {
namespace {

constexpr double kFloatBytes = sizeof(float);
constexpr double kFloatsPerScanInput = 6;  // copies by head, and what each chunk keeps

class KeptTensors {
 public:
  KeptTensors(const Graph& graph, double bytes_each, bool compiled)
      : graph_(graph), bytes_each_(bytes_each), compiled_(compiled) {
    bool scores = false;  // which training does not call
    for (const Graph::Node& node : graph.nodes()) {
      if (node.parent < 0) scores = node.name == "scores";
      if (!scores && node.kind <= Graph::Node::Kind::kPython && !node.results.empty()) Add(node);
    }
  }

  // With room for the gradients of the largest, while they are passed on.
  double bytes() const {
    double total = 0;
    double largest = 0;
    for (const auto& [value, own] : kept_) {
      total += own;
      largest = std::max(largest, own);
    }
    return total + (compiled_ ? 1 : 2) * largest;
  }

 private:
  static bool IsOneOf(const Graph::Node& node, std::initializer_list<std::string_view> ops) {
    return std::ranges::count(ops, node.name) > 0;
  }
  static int IdOf(const GraphOperand& operand) {
    return operand.As<GraphOperand::Value>() == nullptr ? -1
                                                        : operand.As<GraphOperand::Value>()->id;
  }
  const Shape& ShapeOf(int value) const { return graph_.values()[value].shape; }

  void Keep(int value, double bytes_each) {
    if (value < 0 || !graph_.values()[value].is_array) return;
    const Graph::Node& source = graph_.nodes()[graph_.values()[value].node];
    if (IsOneOf(source, {"reshape", "swap_axes", "permute", "expand", "detach"}))
      return Keep(IdOf(source.operands[0]), bytes_each);
    if (source.name != "parameter")
      kept_[value] =
          std::max(kept_[value], bytes_each * static_cast<double>(ShapeOf(value).size()));
  }

  void KeepOperands(const Graph::Node& node, double bytes_each) {
    for (const GraphOperand& operand : node.operands) Keep(IdOf(operand), bytes_each);
  }

  // A mask by head is as large as the scores, and so is a bias's gradient.
  void AddAttention(const Graph::Node& node) {
    KeepOperands(node, bytes_each_);
    Keep(node.results[0], bytes_each_);
    const Shape& q = ShapeOf(IdOf(node.operands[0]));
    const auto pairs = static_cast<double>(q[1] * ShapeOf(IdOf(node.operands[1]))[1] * q[2]);
    const bool capped = node.operands[5] != GraphOperand(0.0);
    const bool by_row = IdOf(node.operands[11]) >= 0 ||
                        (IdOf(node.operands[10]) >= 0 && IdOf(node.operands[7]) >= 0);
    const bool by_head = IdOf(node.operands[10]) >= 0 || IdOf(node.operands[6]) >= 0;
    const auto batch = static_cast<double>(q[0]);
    kept_[-1 - node.results[0]] = capped ? batch * pairs * (2 * kFloatBytes + bytes_each_)
                                         : pairs * bytes_each_ *
                                               (by_row    ? batch
                                                : by_head ? 1
                                                          : 0);
  }

  void Add(const Graph::Node& node) {
    const int result = node.results[0];
    const bool by_number =
        node.operands.size() > 1 && (IdOf(node.operands[0]) < 0 || IdOf(node.operands[1]) < 0);
    if (node.kind == Graph::Node::Kind::kPython) {
      // The compiler computes elementwise steps again.
      if (absl::StrContains(node.name, "@") || absl::StrContains(node.name, "linear") ||
          absl::StrContains(node.name, "einsum")) {
        KeepOperands(node, bytes_each_);
        Keep(result, bytes_each_);
      } else if (!compiled_ &&
                 (absl::StrContains(node.name, "(") || absl::StrContains(node.name, "*"))) {
        Keep(result, bytes_each_);
      }
    } else if (node.name == "attend_masked") {
      AddAttention(node);
    } else if (IsOneOf(node, {"layer_norm", "rms_norm", "log_sum_exp"})) {
      KeepOperands(node, kFloatBytes);
    } else if (node.name == "cross_entropy") {
      KeepOperands(node, compiled_ ? bytes_each_ : kFloatBytes);
    } else if (IsOneOf(node, {"gated_scan", "selective_scan"})) {
      KeepOperands(node, kFloatBytes * kFloatsPerScanInput);
    } else if (node.name == "weighted_rows") {
      Keep(result, kFloatBytes * static_cast<double>(ShapeOf(IdOf(node.operands[1]))[-1]));
    } else if (node.name == "softmax") {
      Keep(result, kFloatBytes + (bytes_each_ < kFloatBytes ? bytes_each_ : 0));
    } else if (IsOneOf(node, {"relu", "sigmoid", "tanh", "exp"})) {
      Keep(result, bytes_each_);
    } else if (IsOneOf(node, {"drop", "dropout"})) {
      kept_[-1 - result] = static_cast<double>(ShapeOf(result).size());
    } else if (!IsOneOf(node,
                        {"add", "subtract", "reshape", "swap_axes", "permute", "expand", "detach",
                         "slice", "concat", "sum", "rotate_pairs", "where", "mask_scores"}) &&
               !(node.name == "multiply" && by_number)) {
      KeepOperands(node, bytes_each_);
    }
  }

  const Graph& graph_;
  double bytes_each_;
  bool compiled_;
  std::map<int, double> kept_;  // bytes by value, or by -1 - value for what its op keeps besides
};

}  // namespace

int64_t ForecastTorchBytes(const Model& model, const TrainingConfig& training, const Batch& part,
                           bool compiled) {
  const Graph graph = graph::RecordModel(
      model, {part.rows(), part.input.length, std::max<int64_t>(1, part.source.length)}, true, 0);
  const bool halved = training.precision == Precision::kBf16;
  // The weights, their gradients, and under autocast a copy in bf16.
  const double floats =
      static_cast<double>(model.parameters().count()) * (halved ? 2.5 : 2) +
      static_cast<double>(ModelOptimizer(training, model.parameters()).state_size());
  return static_cast<int64_t>(kFloatBytes * floats +
                              KeptTensors(graph, halved ? 2 : kFloatBytes, compiled).bytes());
}

}  // namespace ablate
