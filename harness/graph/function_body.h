#ifndef HARNESS_GRAPH_FUNCTION_BODY_H_
#define HARNESS_GRAPH_FUNCTION_BODY_H_

#include <map>
#include <string>
#include <vector>

#include "harness/graph/flow.h"

namespace ablate::graph {

// How a call is made, once its callee has been written.
struct CallSite {
  std::string target;                         // "self.mixer", "context.model.rope.rotate"
  std::string name;                           // for its result
  std::vector<FunctionParameter> parameters;  // those that the callee uses
  std::vector<std::string> more_arguments;    // constants, and the context
};

struct FunctionBody {
  std::vector<FunctionParameter> parameters;  // those that it uses, under their final names
  std::string code;                           // unindented lines, with constants marked
};

// Turns a frame's steps into statements. What is used once goes into the line that uses it, and
// layers that are called alike become a loop. `calls` are by node.
FunctionBody WriteBody(const Flow& flow, const Frame& frame, const std::map<int, CallSite>& calls);

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_FUNCTION_BODY_H_
