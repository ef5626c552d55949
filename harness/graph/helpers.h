#ifndef HARNESS_GRAPH_HELPERS_H_
#define HARNESS_GRAPH_HELPERS_H_

#include <string>
#include <string_view>
#include <vector>

namespace ablate::graph {

// A function or class of ops.py. An exported model gets a copy of those that it uses.
struct Helper {
  struct Parameter {
    std::string name;
    std::string fallback;  // empty if it has none
  };

  std::string name;
  std::vector<Parameter> parameters;
  std::string source;
};

// Null if there is none.
const Helper* FindHelper(std::string_view name);

// The source of those that `code` calls, directly or not.
std::string HelpersFor(std::string_view code);

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_HELPERS_H_
