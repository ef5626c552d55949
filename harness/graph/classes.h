#ifndef HARNESS_GRAPH_CLASSES_H_
#define HARNESS_GRAPH_CLASSES_H_

#include <span>
#include <string>

#include "harness/graph/flow.h"
#include "harness/graph/modules.h"

namespace ablate::graph {

struct Classes {
  std::string components;  // each after those that it uses
  // Of the model itself, unindented.
  std::string constructor, methods;
};

// One class serves all modules that differ only in constants, and one method all such calls.
// `flows` are those of evaluation and of training.
Classes WriteClasses(const Modules& modules, std::span<const Flow> flows);

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_CLASSES_H_
