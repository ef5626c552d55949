#ifndef HARNESS_GRAPH_TRACE_H_
#define HARNESS_GRAPH_TRACE_H_

#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "harness/model/model.h"
#include "harness/tensor/graph.h"

namespace ablate::graph {

// A whole number in each pass of a Trace.
using Size = std::vector<int64_t>;

bool IsFixed(const Size& size);

struct PassSizes {
  int64_t batch, length, source_length;
};

// At the top are three calls of the model itself: `features`, `scores` and `losses`. Throws
// ShapeError, which names what cannot be written in PyTorch.
Graph RecordModel(const Model& model, const PassSizes& sizes, bool training, double progress);

// A model's graph, recorded at several batch sizes and lengths. The passes differ only in whole
// numbers, which shows how each of those follows from the batch and the length.
class Trace {
 public:
  // Throws as RecordModel does.
  Trace(const Model& model, bool training);

  bool training() const { return training_; }
  const Graph& graph() const { return passes_.front(); }
  const Graph::Node& node(int index) const { return graph().nodes()[index]; }
  int node_count() const { return static_cast<int>(graph().nodes().size()); }
  const Size& batch() const { return batch_; }

  // A value's sizes. A formula's numbers and tuples have none.
  std::vector<Size> ShapeOf(int value) const;

  // A node's operand, which is one whole number or a list of them.
  std::vector<Size> Integers(int node, int operand) const;

  // Whether the results or the auxiliary losses need it.
  bool IsNeeded(int node) const { return needed_nodes_[node]; }
  bool IsNeededValue(int value) const { return needed_values_[value]; }
  bool IsAuxiliaryLoss(int value) const { return auxiliary_losses_.contains(value); }

  // The values that a node reads.
  std::vector<int> InputsOf(int node) const;

  // The call whose code holds a node: its parent, except that a branch is its block's code.
  int HomeOf(int node) const;

  // Throws ShapeError, with the component in which the node stands.
  [[noreturn]] void Refuse(int node, std::string_view cause) const;

 private:
  void RequireOneStructure() const;
  void FindNeeded();

  bool training_;
  std::vector<Graph> passes_;
  Size batch_;
  std::vector<bool> needed_nodes_, needed_values_;
  std::set<int> auxiliary_losses_;
};

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_TRACE_H_
