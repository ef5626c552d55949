#ifndef HARNESS_GRAPH_OP_CODE_H_
#define HARNESS_GRAPH_OP_CODE_H_

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/graph/modules.h"
#include "harness/graph/trace.h"

namespace ablate::graph {

// What the code of an op may ask of the function in which it stands.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  virtual int module() const = 0;
  virtual std::string Device() = 0;

  // Code for a whole number. If it is fixed, `name` says what it is.
  virtual std::string Integer(std::string_view name, const Size& size) = 0;

  // Whether there is a short name for that size.
  virtual bool HasName(const Size& size) const = 0;
};

struct OpCode {
  std::string code;                                   // with references
  std::vector<std::string> results;                   // names for them, if they need any
  std::vector<std::pair<int, std::string>> operands;  // the same, for values that it reads
  int weight = 1;                                     // its share of a readable line
  bool is_attribute = false;                          // as cheap as a variable
};

// An op or a formula's expression in PyTorch. Throws ShapeError if it has no form there.
OpCode CodeOfOp(const Trace& trace, int node, Modules& modules, Surroundings& around);

// A tensor of these numbers, with the axes along which they repeat written once.
std::string TensorLiteral(const Shape& shape, std::span<const double> values);

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_OP_CODE_H_
