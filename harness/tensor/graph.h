#ifndef HARNESS_TENSOR_GRAPH_H_
#define HARNESS_TENSOR_GRAPH_H_

#include <cstdint>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "harness/tensor/tensor.h"

namespace ablate {

// An op's input or attribute, or a component's argument.
struct GraphOperand {
  struct Value {
    int id;
    bool operator==(const Value&) const = default;
  };

  // NOLINTBEGIN(google-explicit-constructor): operands are written as they are.
  GraphOperand() = default;  // an absent tensor
  template <typename T>
  GraphOperand(const Array<T>& array) {
    if (array) content = Value{array.node()};
  }
  GraphOperand(const std::vector<Tensor>& tensors);
  GraphOperand(Value value) : content(value) {}
  GraphOperand(bool flag) : content(flag) {}
  GraphOperand(int number) : content(int64_t{number}) {}
  GraphOperand(int64_t number) : content(number) {}
  GraphOperand(const Shape& shape);
  GraphOperand(const std::vector<int>& axes)
      : content(std::vector<int64_t>(axes.begin(), axes.end())) {}
  GraphOperand(double number) : content(number) {}
  GraphOperand(std::vector<double> numbers) : content(std::move(numbers)) {}
  GraphOperand(std::string_view text) : content(std::string(text)) {}
  GraphOperand(const char*) = delete;  // which would become a flag
  // NOLINTEND(google-explicit-constructor)

  // Out of line, which keeps each op's code small.
  GraphOperand(const GraphOperand& other);
  GraphOperand& operator=(const GraphOperand& other);
  ~GraphOperand();

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&content);
  }
  bool operator==(const GraphOperand&) const = default;

  std::variant<std::monostate, Value, std::vector<Value>, bool, int64_t, std::vector<int64_t>,
               double, std::vector<double>, std::string>
      content;
};

using CallArgument = std::pair<std::string_view, GraphOperand>;

// A component whose method is called, as an exported model names it.
struct Callee {
  const void* object = nullptr;
  std::string_view slot, kind, summary;
  std::string path;
};

// What a pass did: its ops, inside the calls of components that led to them. harness/graph writes
// PyTorch from it.
class Graph {
 public:
  struct Node {
    enum class Kind : uint8_t {
      kOp,
      kPython,    // of a formula: `name` is an expression, in which {0} is the first operand
      kCall,      // `name` is the method
      kCallback,  // into the caller of the call `owner`, as a residual calls its branch
    };

    Kind kind = Kind::kOp;
    std::string name;
    std::vector<GraphOperand> operands;
    std::vector<int> results;  // a call's were made inside it, unless it hands back what it got
    int parent = -1;           // the call in which it stands

    // Of a call. The nodes inside it come next, up to `end`.
    Callee callee;
    std::vector<std::string_view> argument_names;
    int end = 0;
    int owner = -1;
  };

  struct Value {
    int node;
    Shape shape;
    bool is_array;
    std::string shared_name;  // see Share
  };

  // The graph that this thread is recording, or null.
  static Graph* Current() { return current; }

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Value>& values() const { return values_; }

  // By call and value.
  const std::map<std::pair<int, int>, std::string>& names() const { return names_; }

  // Adds an op or an expression. Throws ShapeError for an operand that no recorded op has made.
  void Add(Node::Kind kind, std::string_view name, std::vector<GraphOperand> operands);

  // Each makes a result of the last node. The second is for a formula's numbers and tuples.
  template <typename T>
  void Define(Array<T>& array) {
    array.node_ = NewValue(array.shape(), true);
  }
  int DefineOther() { return NewValue({}, false); }

  // The first two return the call's node.
  int BeginCall(const Callee& callee, std::string_view method,
                std::span<const CallArgument> arguments);
  int BeginCallback(int owner, const Tensor& x);
  void EndCall(std::span<const Tensor> results);
  int call() const { return call_; }  // the innermost

  // The value's name within the present call, unless it has one.
  void Name(int value, std::string_view name) { names_.try_emplace({call_, value}, name); }

  // The array's name, should it pass between components beside their arguments.
  template <typename T>
  void Share(const Array<T>& array, std::string_view name) {
    if (array.node() < 0 || !values_[array.node()].shared_name.empty()) return;
    values_[array.node()].shared_name = name;
  }

 private:
  friend class Recording;

  int NewValue(const Shape& shape, bool is_array);
  void RequireRecorded(int value) const;

  static inline constinit thread_local Graph* current = nullptr;

  std::vector<Node> nodes_;
  std::vector<Value> values_;
  std::map<std::pair<int, int>, std::string> names_;
  int call_ = -1;
};

// While it lives, this thread's ops go into `graph`, or nowhere if that is null.
class Recording {
 public:
  explicit Recording(Graph* graph) : outer_(std::exchange(Graph::current, graph)) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { Graph::current = outer_; }

 private:
  Graph* outer_;
};

inline bool IsRecording() { return Graph::Current() != nullptr; }

// An op begins by recording itself under a name that harness/graph can write in PyTorch:
//
//   if (IsRecording()) return Record("softmax", [&] { return Softmax(x); }, x);
//
// A fused op needs no name there. It begins by giving way to its composed form:
//
//   if (IsRecording()) return x + MatMul(h, w);
template <typename... Operands>
auto Record(std::string_view op, const auto& compute, const Operands&... operands) {
  Graph& graph = *Graph::Current();
  const Recording paused(nullptr);
  auto result = compute();
  graph.Add(Graph::Node::Kind::kOp, op, {GraphOperand(operands)...});
  graph.Define(result);
  return result;
}

// What a component's method gives. Other types of result overload it.
inline std::vector<Tensor> TensorsOf(const Tensor& result) { return {result}; }
inline std::vector<Tensor> TensorsOf(const std::vector<Tensor>& results) { return results; }

// Runs `body`, which in a graph is a call of that method. Without this its ops would count as the
// caller's own, which changes only how an exported model reads.
auto RecordCall(const Callee& callee, std::string_view method,
                std::initializer_list<CallArgument> arguments, const auto& body) {
  if (!IsRecording()) return body();
  Graph::Current()->BeginCall(callee, method, arguments);
  auto result = body();
  Graph::Current()->EndCall(TensorsOf(result));
  return result;
}

// Numbers from outside the model, such as a batch's tokens, under the name of that argument.
template <typename A>
A AsInput(std::string_view name, A array) {
  return IsRecording() ? Record("input", [&] { return array; }, name) : array;
}

}  // namespace ablate

#endif  // HARNESS_TENSOR_GRAPH_H_
