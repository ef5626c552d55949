#ifndef HARNESS_GRAPH_INITIAL_VALUES_H_
#define HARNESS_GRAPH_INITIAL_VALUES_H_

#include <string>
#include <vector>

#include "harness/graph/modules.h"

namespace ablate::graph {

// The line of a constructor that makes `weight`, drawn as our engine draws it. Throws ShapeError.
std::string Declaration(const Weight& weight, const std::vector<Weight>& all);

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_INITIAL_VALUES_H_
