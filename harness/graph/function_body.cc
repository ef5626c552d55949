#include "harness/graph/function_body.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "harness/graph/code.h"
#include "harness/graph/loops.h"

namespace ablate::graph {
namespace {

constexpr int kMaxLineWeight = 5;

// Variables, by value.
using Variables = std::map<int, std::string>;

class Body {
 public:
  Body(const Flow& flow, const Frame& frame, const std::map<int, CallSite>& calls)
      : flow_(flow), frame_(frame), steps_(frame.steps), names_(frame.names) {
    for (Step& step : steps_) {
      if (step.call >= 0 && step.op.code.empty()) WriteCall(calls, step);
    }
    if (!frame.results.empty()) {
      const auto append = [](std::string* out, int value) { *out += Reference(value); };
      steps_.push_back(
          {.op = {.code = "return " + absl::StrJoin(frame.results, ", ", append), .weight = 0},
           .acts = true});
    }
    SkipCopies();
    DropUnused();
    ChooseVariables();
  }

  // What it reads and does not make: its parameters and, of a branch, its block's values.
  const std::set<int>& inputs() const { return inputs_; }

  // `outer` has the inputs that are no parameters, and whatever else must keep its name.
  FunctionBody Write(Variables outer, bool keep_parameters) {
    FunctionBody body;
    variables_ = std::move(outer);
    for (const FunctionParameter& parameter : frame_.parameters) {
      if (!keep_parameters && !inputs_.contains(parameter.value)) continue;
      body.parameters.push_back(parameter);
      body.parameters.back().name = Declare(parameter.value, parameter.name);
    }
    std::map<int, size_t> last_uses;
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (IsInlined(steps_[i])) continue;
      for (const int value : VariablesReadBy(steps_[i])) last_uses[value] = i;
    }
    std::vector<std::string> statements;
    for (size_t i = 0; i < steps_.size(); ++i) {
      if (!IsInlined(steps_[i])) statements.push_back(Statement(i, last_uses));
    }
    for (const std::string& statement : RollIntoLoops(statements))
      absl::StrAppend(&body.code, statement, "\n");
    return body;
  }

 private:
  void WriteCall(const std::map<int, CallSite>& calls, Step& step) {
    const CallSite& site = calls.at(step.call);
    std::vector<std::string> arguments;
    for (const FunctionParameter& parameter : site.parameters) {
      if (parameter.branch >= 0) {
        branches_[parameter.value] =
            std::make_unique<Body>(flow_, flow_.frames().at(parameter.branch), calls);
        arguments.push_back(Reference(parameter.value));
        continue;
      }
      arguments.push_back(parameter.argument);
      if (parameter.type == "Tensor")
        step.op.operands.emplace_back(parameter.value, parameter.name);
    }
    arguments.insert(arguments.end(), site.more_arguments.begin(), site.more_arguments.end());
    step.op.code = absl::StrCat(site.target, "(", absl::StrJoin(arguments, ", "), ")");
    step.op.results = {site.name};
    // A layer has a line of its own, and so has a sublayer.
    const bool has_branch = std::ranges::any_of(
        site.parameters, [](const FunctionParameter& one) { return one.branch >= 0; });
    step.op.weight = site.target.starts_with("self.layers[") ? kMaxLineWeight + 1
                     : has_branch                            ? kMaxLineWeight
                                                             : 2;
  }

  bool IsOwnParameter(int value) const {
    return std::ranges::count(frame_.parameters, value, &FunctionParameter::value) > 0;
  }

  std::vector<int> CapturedBy(int value) const {
    const auto branch = branches_.find(value);
    if (branch == branches_.end()) return {};
    std::vector<int> captured;
    for (const int input : branch->second->inputs()) {
      if (!branch->second->IsOwnParameter(input)) captured.push_back(input);
    }
    return captured;
  }

  void SkipCopies() {
    for (const auto& [value, branch] : branches_) {
      for (const int captured : CapturedBy(value)) captured_.insert(captured);
    }
    std::map<int, int> originals;
    const auto original = [&](int value) {
      return originals.contains(value) ? originals[value] : value;
    };
    for (Step& step : steps_) {
      step.op.code =
          Substitute(step.op.code, [&](int value) { return Reference(original(value)); });
      for (auto& [value, name] : step.op.operands) value = original(value);
      const int source = SoleReference(step.op.code);
      if (source < 0 || step.results.size() != 1 || frame_.from_context.contains(source) ||
          captured_.contains(step.results[0]))
        continue;
      originals[step.results[0]] = source;
      if (const auto name = names_.find(step.results[0]); name != names_.end())
        names_.try_emplace(source, name->second);
    }
  }

  void DropUnused() {
    std::vector<Step> kept;
    for (Step& step : std::views::reverse(steps_)) {
      if (!step.acts &&
          std::ranges::none_of(step.results, [&](int value) { return uses_.contains(value); }))
        continue;
      for (const int value : ReferencesIn(step.op.code)) {
        ++uses_[value];
        for (const int captured : CapturedBy(value)) ++uses_[captured];
      }
      kept.push_back(std::move(step));
    }
    steps_.assign(kept.rbegin(), kept.rend());
    for (const Step& step : steps_) {
      for (const int result : step.results) makers_[result] = &step;
    }
    for (const auto& [value, count] : uses_) {
      if (!makers_.contains(value) && !branches_.contains(value) &&
          !frame_.from_context.contains(value))
        inputs_.insert(value);
    }
  }

  // No expression moves past a change to the context, which it might read.
  void ChooseVariables() {
    std::map<int, int> weights;  // of the values that may yet be inlined
    for (const Step& step : steps_) {
      const bool names_operands = step.op.operands.size() > 2;
      for (const auto& [value, name] : step.op.operands) hints_.try_emplace(value, name);
      std::vector<int> operands = ReferencesIn(step.op.code);
      std::erase_if(operands, [&](int value) { return !weights.contains(value); });
      std::ranges::stable_sort(operands, {}, [&](int value) { return weights[value]; });
      int weight = step.op.weight;
      for (const int value : operands) {
        const int more = weights[value];
        if (more > 0 && (weight + more > kMaxLineWeight || (names_operands && more > 1))) continue;
        weight += more;
        inlined_.insert(value);
      }
      if (step.stores)
        std::erase_if(weights, [&](const auto& one) { return !IsConstant(*makers_[one.first]); });
      if (step.results.size() != 1 || step.stores) continue;
      const int result = step.results[0];
      if (names_.contains(result) || captured_.contains(result)) continue;
      if (step.op.is_attribute) inlined_.insert(result);
      if (uses_[result] == 1) weights[result] = weight;
      // A slice is no value in Python.
      if (step.op.weight == 0 && IsSlice(step.op.code)) inlined_.insert(result);
    }
  }

  static bool IsConstant(const Step& step) {
    return step.op.weight == 0 && ReferencesIn(step.op.code).empty();
  }
  static bool IsSlice(const std::string& code) {
    return absl::StrContains(code, ':') && !code.starts_with('"') && !absl::StrContains(code, '[');
  }

  bool IsInlined(const Step& step) const {
    return step.results.size() == 1 && inlined_.contains(step.results[0]);
  }

  std::vector<int> VariablesReadBy(const Step& step) const {
    std::vector<int> read;
    for (const int value : ReferencesIn(step.op.code)) {
      const std::vector<int> more = inlined_.contains(value) ? VariablesReadBy(*makers_.at(value))
                                    : branches_.contains(value) ? CapturedBy(value)
                                                                : std::vector{value};
      read.insert(read.end(), more.begin(), more.end());
    }
    return read;
  }

  std::string Declare(int value, std::string_view wanted) {
    std::set<std::string> taken;
    for (const auto& [other, name] : variables_) taken.insert(name);
    return variables_[value] = FreeName(wanted, taken);
  }

  // A branch of several statements is defined in `before`.
  std::string BranchCode(int value, std::string& before) {
    const FunctionBody body = branches_.at(value)->Write(variables_, /*keep_parameters=*/true);
    const std::string& parameter = body.parameters[0].name;
    std::string_view expression = absl::StripSuffix(body.code, "\n");
    if (absl::ConsumePrefix(&expression, "return ")) {
      const std::string_view callee =
          absl::StripSuffix(expression, absl::StrCat("(", parameter, ")"));
      const bool only_calls =
          callee != expression && callee.find_first_of("( ") == std::string_view::npos;
      return only_calls ? std::string(callee)
                        : absl::StrCat("lambda ", parameter, ": ", expression);
    }
    const std::string name = Declare(value, "branch");
    absl::StrAppend(&before, "def ", name, "(", parameter, ": Tensor) -> Tensor:\n",
                    Indented(body.code), "\n");
    return name;
  }

  std::string Expression(const Step& step, std::string& before) {
    return Substitute(step.op.code, [&](int value) {
      if (inlined_.contains(value)) return Expression(*makers_.at(value), before);
      if (branches_.contains(value)) return BranchCode(value, before);
      return variables_.contains(value) ? variables_.at(value) : "context." + flow_.SlotOf(value);
    });
  }

  bool HaveOneShape(int a, int b) const {
    const std::vector<Graph::Value>& values = flow_.trace().graph().values();
    return std::max(a, b) < std::ssize(values) && values[a].is_array &&
           flow_.trace().ShapeOf(a) == flow_.trace().ShapeOf(b);
  }

  // `freed` are the variables that this step has read for the last time.
  std::string NameFor(const Step& step, size_t place, const Variables& freed) const {
    const int value = step.results[place];
    if (names_.contains(value)) return names_.at(value);
    if (step.results.size() > 1 && !uses_.contains(value)) return "unused";
    std::string hint = hints_.contains(value) ? hints_.at(value) : "";
    if (!hint.empty() && hint != "x") return hint;
    for (const auto& [earlier, name] : freed) {
      if (step.results.size() == 1 && name != "targets" && HaveOneShape(value, earlier))
        return name;
    }
    const bool x_is_free = std::ranges::count(std::views::values(variables_), "x") == 0;
    if (hint == "x" && x_is_free) return hint;
    return place < step.op.results.size() ? step.op.results[place] : "y";
  }

  std::string Statement(size_t index, const std::map<int, size_t>& last_uses) {
    const Step& step = steps_[index];
    std::string before;
    const std::string expression = Expression(step, before);
    Variables freed;
    for (const int value : VariablesReadBy(step)) {
      const bool own = makers_.contains(value) || IsOwnParameter(value);
      if (own && last_uses.at(value) == index) freed.insert(variables_.extract(value));
    }
    std::erase_if(variables_, [&](const auto& one) { return branches_.contains(one.first); });
    if (std::ranges::none_of(step.results, [&](int value) { return last_uses.contains(value); }))
      return before + expression;
    std::vector<std::string> targets;
    targets.reserve(step.results.size());
    for (size_t place = 0; place < step.results.size(); ++place)
      targets.push_back(Declare(step.results[place], NameFor(step, place, freed)));
    return absl::StrCat(before, absl::StrJoin(targets, ", "), " = ", expression);
  }

  const Flow& flow_;
  const Frame& frame_;
  std::vector<Step> steps_;
  Variables names_;  // that a formula gives
  Variables hints_;  // the parameters that values are passed as
  std::map<int, std::unique_ptr<Body>>
      branches_;  // by the value that stands for each in its residual's call
  std::map<int, int> uses_;
  std::map<int, const Step*> makers_;
  std::set<int> inputs_, captured_, inlined_;
  Variables variables_;  // that are in use
};

}  // namespace

FunctionBody WriteBody(const Flow& flow, const Frame& frame, const std::map<int, CallSite>& calls) {
  return Body(flow, frame, calls).Write({}, /*keep_parameters=*/frame.module == 0);
}

}  // namespace ablate::graph
