#ifndef HARNESS_GRAPH_MODULES_H_
#define HARNESS_GRAPH_MODULES_H_

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/graph/trace.h"
#include "harness/model/parameters.h"

namespace ablate::graph {

// One of the model's tensors, and where the exported model has it.
struct Weight {
  const ParameterStore::Entry* entry = nullptr;
  int module = 0;
  std::string attribute;

  // A matrix that only multiplies is an nn.Linear, and so [out, in]. Its bias is inside it.
  enum class Form : uint8_t { kPlain, kLinear, kBiasOfLinear };
  Form form = Form::kPlain;
  int bias = -1;  // of a kLinear
};

// A component of the model, which becomes an nn.Module.
struct Module {
  Callee callee;
  int owner = -1;  // its only caller, or else the model, which is module 0
  std::string attribute;
  int layer = -1;  // its place in the owner's list `layers`, if it is a block
  int height = 0;  // above every module that it calls
  std::vector<std::pair<std::string, std::string>> buffers;  // name, code
  std::set<std::string> names;                               // of its attributes
};

// The tree of modules and weights that some traces of one model imply.
class Modules {
 public:
  Modules(const Model& model, std::span<const Trace> traces);

  const std::vector<Module>& all() const { return modules_; }
  const std::vector<Weight>& weights() const { return weights_; }

  int Of(const Graph::Node& call) const { return by_object_.at(call.callee.object); }
  const Weight& WeightOf(const Graph::Node& parameter) const {
    return weights_[IndexOf(parameter)];
  }

  // From the model: "decoder.layers.0.mixer", as in a state_dict.
  std::string PathOf(int module) const;
  std::string PathOf(const Weight& weight) const;

  // The code by which a method of `user` reaches `module`.
  std::string Access(int user, int module) const;

  // The attribute of `module` that holds the constant tensor `code`.
  std::string Buffer(int module, std::string_view name, const std::string& code);

 private:
  struct Uses;

  int IndexOf(const Graph::Node& parameter) const;
  void AddCalls(const Trace& trace, std::vector<std::set<int>>& callers);
  void AddUses(const Trace& trace, std::vector<Uses>& uses) const;
  void PlaceModules(const std::vector<std::set<int>>& callers);
  void PlaceWeights(const std::vector<Uses>& uses);
  std::string Claim(int module, std::string_view wanted);

  std::vector<Module> modules_;
  std::vector<Weight> weights_;  // the trained ones in the store's order, then the frozen
  std::map<const void*, int> by_object_;
};

}  // namespace ablate::graph

#endif  // HARNESS_GRAPH_MODULES_H_
