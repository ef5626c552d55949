#ifndef HARNESS_FORMULA_FORMULA_H_
#define HARNESS_FORMULA_FORMULA_H_

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/node.h"
#include "harness/formula/error.h"
#include "harness/formula/function.h"
#include "harness/formula/host.h"
#include "harness/formula/syntax.h"

namespace ablate::formula {

// What a formula may use where it stands.
struct Scope {
  std::string place;  // for messages: "a norm"
  std::vector<std::string> names;
  std::vector<Service> services;
};

// A formula with every name resolved. It is immutable, so threads may share it.
class Formula {
 public:
  // Errors have the line and column in the scalar's file.
  static absl::StatusOr<Formula> Compile(const Node& scalar, const Scope& scope);

  // Inside a Pass. Throws ShapeError, with the line and column; EmptySlice stays that.
  Value Run(Host& host, const RunOptions& options = {}) const;

  // The same for two formulas that differ only in spacing, comments, brackets, the names of their
  // own variables and the spelling of calls.
  std::string Meaning() const;

  // The scope's names that it reads.
  const std::vector<std::string>& inputs() const { return inputs_; }

  // How it applies the trained `matrices`. `tensors` are the names that hold activations.
  struct MatrixUses {
    std::set<std::string> transposed;  // summed over their last axis, as by linear(x, w)
    std::set<std::string> last;        // at zero they would make the result zero
  };
  MatrixUses UsesOf(const std::set<std::string>& matrices,
                    const std::set<std::string>& tensors) const;

  // An error at the last operation.
  absl::Status ResultError(std::string_view cause) const;

 private:
  struct Step {
    Term term;
    int variable = -1;           // kName: which it reads, unless it is a constant or an input
    std::vector<int> variables;  // kStore
    const FunctionInfo* function = nullptr;
    std::vector<int> places;  // kCall: each argument's parameter, or -1 if it is ignored
    int dtype = -1;           // kCall: the argument dtype=, if that is not one of its parameters
    int use = 0;
    std::string
        shared_with;  // kStore of a +=: a name that is read later, and may be the same tensor
  };

  static Value NumberOf(const Term& number);

  void ResolveName(Step& step, const Scope& scope, const std::vector<std::string>& variables);
  void Resolve(Term term, const Scope& scope, std::vector<std::string>& variables);
  void RequireTruthValues() const;
  void FindSharedUpdates();

  // Runs the steps on what is known of each value before there are tensors: `leaf` gives that for a
  // number, a text or a name, and `call` from a step and its arguments.
  template <typename Fact>
  Fact Deduce(const auto& leaf, const auto& call) const;

  void Execute(const Step& step, Host& host, const RunOptions& options,
               std::vector<Value>& variables, std::vector<Value>& stack) const;

  static Value ExecuteCall(const Step& step, std::span<Value> given, Host& host,
                           const RunOptions& options);
  static void Store(const Step& step, const Value& value, std::vector<Value>& variables);

  Node scalar_;
  std::vector<Step> steps_;
  std::vector<std::string> inputs_;
  size_t variable_count_ = 0;
};

}  // namespace ablate::formula

#endif  // HARNESS_FORMULA_FORMULA_H_
