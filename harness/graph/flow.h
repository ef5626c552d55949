#ifndef HARNESS_GRAPH_FLOW_H_
#define HARNESS_GRAPH_FLOW_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness/graph/modules.h"
#include "harness/graph/op_code.h"
#include "harness/graph/trace.h"

namespace ablate::graph {

// One thing that a function does: an op, a call, or keeping a value in the context.
struct Step {
  OpCode op;  // its code is empty for a call, which is written once its callee has been
  std::vector<int> results;
  int call = -1;        // the node of that call
  bool acts = false;    // it stays, whether or not its results are used
  bool stores = false;  // it, or what it calls, changes what the context holds
};

struct FunctionParameter {
  int value;
  std::string name, type;
  std::string argument;  // the caller's code for it
  int branch = -1;       // or the node of the caller's function that it is
};

// A call in a trace, as a function of its own. Values that its caller does not hold come through
// the context, as they do in C++.
struct Frame {
  int node = 0;
  int module = 0;
  std::vector<FunctionParameter> parameters;
  std::vector<Step> steps;
  std::vector<int> results;
  std::set<int> from_context;
  std::map<int, std::string> names;  // that a formula gives to values
};

// The frames of a trace, and how values pass among them.
class Flow {
 public:
  // Throws ShapeError.
  Flow(const Trace& trace, Modules& modules);

  const Trace& trace() const { return trace_; }
  const std::map<int, Frame>& frames() const { return frames_; }  // by node

  // The attribute of the context that holds a value.
  const std::string& SlotOf(int value) const { return slots_.at(value); }

  // Whether the frame's own steps use the context.
  static bool UsesContext(const Frame& frame);

 private:
  class Builder;

  struct Reads {
    int first, last;  // nodes
  };

  void KeepInContext();

  const Trace& trace_;
  Modules& modules_;
  std::map<int, Frame> frames_;
  std::map<int, Reads> reads_;  // by value, of the context
  std::map<int, std::string> slots_;
  int next_value_;  // sizes, devices and branches are values too
};

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_FLOW_H_
