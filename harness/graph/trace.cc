#include "harness/graph/trace.h"

#include <algorithm>
#include <array>
#include <functional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/arena.h"

namespace ablate::graph {
namespace {

using Kind = Graph::Node::Kind;

// The longest, the shortest, and odd and even ones between, with no relation among the three sizes.
std::vector<PassSizes> SizesToTry(int64_t longest) {
  constexpr std::array<int64_t, 10> kBatches = {3, 2, 7, 1, 5, 2, 11, 4, 1, 6};
  const std::array<int64_t, 10> lengths = {longest, longest - 1,     1,  2,          3, longest / 2,
                                           7,       longest * 3 / 4, 12, longest / 3};
  std::vector<PassSizes> sizes;
  for (size_t i = 0; i < lengths.size(); ++i) {
    const auto length = [&](size_t at) {
      return std::clamp<int64_t>(lengths[at % lengths.size()], 1, longest);
    };
    sizes.push_back({kBatches[i], length(i), length(3 * i + 1)});
  }
  return sizes;
}

Sequences RowsOfLength(int64_t rows, int64_t length) {
  return {.length = length, .lengths = std::vector(rows, static_cast<int32_t>(length))};
}

// For each place: the task's loss, and what training descends.
std::vector<Tensor> PlaceLosses(const Model& model, const Tensor& h, double progress) {
  const Readout& readout = model.readout();
  const TaskShape& task = model.task();
  Losses losses;
  if (IsRealValued(task.prediction)) {
    losses = SquaredError(readout.Scores(h),
                          AsInput("targets", Tensor::Empty({h.dim(0), task.outputs})));
  } else {
    const Indices targets =
        AsInput("targets", Indices::Empty({h.dim(0), 1 + readout.targets_ahead()}));
    losses = task.prediction == Prediction::kTokens ? readout.TokenLosses(h, targets, progress)
                                                    : CrossEntropy(readout.Scores(h), targets);
  }
  Tensor total = losses.task;
  for (const Tensor& more : {losses.penalty, losses.ahead}) total = more ? total + more : total;
  return {losses.task, total};
}

void RecordPass(const Model& model, const PassSizes& sizes, Context context) {
  const Callee root = {.object = &model, .kind = "model"};
  const bool pooled = IsPooled(model.task().prediction);
  RecordCall(root, "features", {}, [&] {
    const Batch batch = {.source = RowsOfLength(sizes.batch, sizes.source_length),
                         .input = RowsOfLength(sizes.batch, sizes.length)};
    const States states = model.Forward(batch, context);
    for (const Tensor& loss : context.auxiliary_losses)
      Graph::Current()->Add(Kind::kOp, "auxiliary_loss", {loss});
    return pooled ? model.readout().Features(states) : states.values;
  });
  const auto features = [&] {
    return AsInput(
        "h", Tensor::Empty({sizes.batch * (pooled ? 1 : sizes.length), model.config().width}));
  };
  RecordCall(root, "scores", {}, [&] { return model.readout().Scores(features()); });
  RecordCall(root, "losses", {}, [&] { return PlaceLosses(model, features(), context.progress); });
}

std::string PlaceOfCall(const Graph& graph, int call) {
  while (call >= 0 && graph.nodes()[call].callee.slot.empty()) call = graph.nodes()[call].parent;
  if (call < 0) return "the model";
  const Callee& callee = graph.nodes()[call].callee;
  return absl::StrCat("the ", callee.slot, " '", callee.kind, "'");
}

bool DiffersOnlyInSize(const GraphOperand& a, const GraphOperand& b) {
  if (a.As<int64_t>() != nullptr) return b.As<int64_t>() != nullptr;
  const auto* sizes = a.As<std::vector<int64_t>>();
  const auto* others = b.As<std::vector<int64_t>>();
  return sizes != nullptr && others != nullptr ? sizes->size() == others->size() : a == b;
}

}  // namespace

bool IsFixed(const Size& size) {
  return std::ranges::adjacent_find(size, std::not_equal_to()) == size.end();
}

Graph RecordModel(const Model& model, const PassSizes& sizes, bool training, double progress) {
  Arena arena(/*shape_only=*/true);
  const Pass pass(arena, {});
  model.parameters().Bind();
  Graph graph;
  try {
    const Recording recording(&graph);
    RecordPass(model, sizes, {.training = training, .progress = progress});
  } catch (const ShapeError& error) {
    ThrowShapeError("in ", PlaceOfCall(graph, graph.call()), ", ", error.what());
  }
  return graph;
}

Trace::Trace(const Model& model, bool training) : training_(training) {
  for (const PassSizes& sizes : SizesToTry(model.task().max_length)) {
    batch_.push_back(sizes.batch);
    passes_.push_back(
        RecordModel(model, sizes, training, 1.0 / static_cast<double>(batch_.size())));
  }
  RequireOneStructure();
  FindNeeded();
}

void Trace::Refuse(int node, std::string_view cause) const {
  ThrowShapeError("in ", PlaceOfCall(graph(), HomeOf(node)), ", ", cause);
}

void Trace::RequireOneStructure() const {
  for (const Graph& other : passes_) {
    for (int i = 0; i < node_count(); ++i) {
      const Graph::Node& own = node(i);
      const Graph::Node* twin = i < std::ssize(other.nodes()) ? &other.nodes()[i] : nullptr;
      const auto same_rank = [&](int value) {
        return graph().values()[value].shape.rank() == other.values()[value].shape.rank();
      };
      // A formula's text is right for every size, though it may be spelt for the first.
      if (twin == nullptr || twin->kind != own.kind || twin->parent != own.parent ||
          (own.kind != Kind::kPython && twin->name != own.name) ||
          (own.kind <= Kind::kPython &&
           (twin->results != own.results || !std::ranges::all_of(own.results, same_rank)))) {
        Refuse(i, "which ops run depends on the batch or the length");
      }
      if (!std::ranges::equal(own.operands, twin->operands, DiffersOnlyInSize)) {
        Refuse(i, absl::StrCat("what '", own.name,
                               "' is given follows from the batch, the length or the progress of "
                               "training in a way that a graph cannot show"));
      }
    }
  }
}

void Trace::FindNeeded() {
  needed_nodes_.resize(node_count());
  needed_values_.resize(graph().values().size());
  for (const Graph::Node& one : graph().nodes()) {
    if (one.kind == Kind::kOp && one.name == "auxiliary_loss")
      auxiliary_losses_.insert(one.operands[0].As<GraphOperand::Value>()->id);
    for (const int result : one.results)
      needed_values_[result] = needed_values_[result] || one.parent < 0;
  }
  for (const int loss : auxiliary_losses_) needed_values_[loss] = true;
  for (int i = node_count() - 1; i >= 0; --i) {
    const Graph::Node& own = node(i);
    if (own.kind <= Kind::kPython)
      needed_nodes_[i] =
          std::ranges::any_of(own.results, [&](int value) { return IsNeededValue(value); });
    if (!needed_nodes_[i]) continue;
    if (own.parent >= 0) needed_nodes_[own.parent] = true;
    for (const int value : InputsOf(i)) needed_values_[value] = true;
  }
}

std::vector<int> Trace::InputsOf(int node) const {
  const Graph::Node& own = this->node(node);
  std::vector<int> values;
  for (size_t i = 0; i < own.operands.size(); ++i) {
    if (own.kind == Kind::kPython && !absl::StrContains(own.name, absl::StrCat("{", i, "}")))
      continue;
    if (const auto* value = own.operands[i].As<GraphOperand::Value>()) values.push_back(value->id);
    if (const auto* list = own.operands[i].As<std::vector<GraphOperand::Value>>()) {
      for (const GraphOperand::Value value : *list) values.push_back(value.id);
    }
  }
  return values;
}

int Trace::HomeOf(int node) const {
  const int call = this->node(node).parent;
  return call >= 0 && this->node(call).kind == Kind::kCallback ? HomeOf(this->node(call).owner)
                                                               : call;
}

std::vector<Size> Trace::ShapeOf(int value) const {
  std::vector<Size> sizes(graph().values()[value].shape.rank());
  for (const Graph& pass : passes_) {
    for (int axis = 0; axis < std::ssize(sizes); ++axis)
      sizes[axis].push_back(pass.values()[value].shape[axis]);
  }
  return sizes;
}

std::vector<Size> Trace::Integers(int node, int operand) const {
  std::vector<Size> sizes;
  for (const Graph& pass : passes_) {
    const GraphOperand& own = pass.nodes()[node].operands[operand];
    const std::vector<int64_t> numbers = own.As<int64_t>() != nullptr
                                             ? std::vector{*own.As<int64_t>()}
                                             : *own.As<std::vector<int64_t>>();
    sizes.resize(numbers.size());
    for (size_t i = 0; i < numbers.size(); ++i) sizes[i].push_back(numbers[i]);
  }
  return sizes;
}

}  // namespace ablate::graph
