#ifndef HARNESS_GRAPH_LOOPS_H_
#define HARNESS_GRAPH_LOOPS_H_

#include <string>
#include <vector>

namespace ablate::graph {

// Statements, with those that repeat for one layer after another written once, in a loop.
std::vector<std::string> RollIntoLoops(const std::vector<std::string>& statements);

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_LOOPS_H_
