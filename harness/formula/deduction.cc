// What follows from a formula's text alone.

#include <algorithm>
#include <initializer_list>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "harness/formula/formula.h"

namespace ablate::formula {
namespace {

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

std::string Spelt(const Value& constant) {
  if (!constant.IsNumber()) return constant.Describe();
  const std::string digits = absl::StrFormat("%.17g", constant.As<Lazy>()->number().value_or(0));
  return constant.type == Type::kReal    ? digits + "f"
         : constant.type == Type::kTruth ? digits + "b"
                                         : digits;
}

struct Flow {
  bool is_activation = false;
  std::map<std::string, bool> matrices;  // that it is made of, and whether each is transposed
  std::set<std::string> last;
  std::string_view text;
};

// Whether einsum sums an operand over its last axis, and not the one before.
bool SumsLastAxis(std::string_view equation, size_t operand) {
  const std::pair<std::string_view, std::string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string_view> terms = absl::StrSplit(sides.first, ',');
  std::string letters(operand < terms.size() ? terms[operand] : "");
  std::erase(letters, ' ');
  return letters.size() >= 2 && !absl::StrContains(sides.second, letters.back()) &&
         absl::StrContains(sides.second, letters[letters.size() - 2]);
}

Flow Multiply(std::string_view function, std::span<const Flow> arguments,
              Formula::MatrixUses& uses) {
  Flow product = {.is_activation = std::ranges::any_of(arguments, &Flow::is_activation)};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool on_last_axis = function == "einsum" ? SumsLastAxis(arguments[0].text, i - 1)
                                                   : (function == "linear") == (i == 1);
    for (const auto& [name, is_transposed] : arguments[i].matrices) {
      // Of two matrices multiplied together, neither is applied to an activation yet.
      if (product.is_activation && on_last_axis != is_transposed) uses.transposed.insert(name);
      product.last = {name};
    }
  }
  // Weights times values are zero if the values are.
  for (const Flow& argument : arguments | std::views::reverse) {
    if (product.last.empty()) product.last = argument.last;
  }
  return product;
}

Flow Follow(const FunctionInfo& function, std::span<const Flow> arguments,
            Formula::MatrixUses& uses) {
  const std::string_view name = function.names.front();
  if (IsOneOf(name, {"matmul", "linear", "einsum"})) return Multiply(name, arguments, uses);
  Flow result = {.is_activation = std::ranges::any_of(arguments, &Flow::is_activation)};
  if (IsOneOf(name, {".shape", "size"})) return {};
  const bool sums = IsOneOf(name, {"add", "sub", "()"});
  const bool keeps_zero = function.Rearranges() || IsOneOf(name, {"div", "neg", "dropout", "shift",
                                                                  "sum", "mean", "cumsum"});
  for (const Flow& argument : arguments) {
    if (sums || (name == "mul" && result.last.empty()) ||
        (keeps_zero && &argument == &arguments[0])) {
      result.last.insert(argument.last.begin(), argument.last.end());
    }
    if (result.is_activation) continue;
    for (const auto& [matrix, is_transposed] : argument.matrices) {
      result.matrices[matrix] = is_transposed != IsOneOf(name, {".T", ".mT", "transpose"});
    }
  }
  return result;
}

}  // namespace

template <typename Fact>
Fact Formula::Deduce(const auto& leaf, const auto& call) const {
  std::vector<Fact> variables(variable_count_);
  std::vector<Fact> stack;
  for (const Step& step : steps_) {
    if (step.term.kind == Term::Kind::kStore) {
      for (const int variable : step.variables) variables[variable] = stack.back();
      stack.pop_back();
    } else if (step.term.kind == Term::Kind::kCall) {
      const size_t first = stack.size() - step.places.size();
      Fact result = call(step, std::span<const Fact>(stack).subspan(first));
      stack.resize(first);
      stack.push_back(std::move(result));
    } else {
      stack.push_back(step.variable >= 0 ? variables[step.variable] : leaf(step.term));
    }
  }
  return stack.back();
}

// On whole numbers PyTorch's &, | and ~ work on the bits, which ours do not.
void Formula::RequireTruthValues() const {
  struct Fact {
    bool is_truth = false;
  };
  const auto leaf = [](const Term& term) {
    return Fact{IsOneOf(term.text, {"mask", "causal", "True", "False", "torch.bool"})};
  };
  Deduce<Fact>(leaf, [](const Step& step, std::span<const Fact> arguments) {
    const std::string_view name = step.function->names.front();
    if (name.starts_with("logical_") && !std::ranges::all_of(arguments, &Fact::is_truth)) {
      throw TextError(step.term.offset,
                      "&, | and ~ take truth values, as from x > 0 or x.bool(); for the lowest "
                      "bit, write n % 2");
    }
    return Fact{name.starts_with("logical_") ||
                IsOneOf(name, {"lt", "le", "gt", "ge", "eq", "ne", "bool", "ones", "ones_like",
                               "zeros", "zeros_like", "eye"}) ||
                (step.dtype >= 0 && arguments[step.dtype].is_truth) ||
                (name == "to" && arguments.back().is_truth) ||
                (step.function->Rearranges() && !arguments.empty() && arguments[0].is_truth)};
  });
}

// a += b changes a tensor in place, and so PyTorch would show the change under its other names.
void Formula::FindSharedUpdates() {
  using Origins = std::set<std::string>;  // the tensors whose memory a value may share
  std::vector<Origins> variables(variable_count_);
  std::vector<Origins> stack;
  std::map<std::string, std::pair<Step*, int>> updated;  // by origin: the store, and its variable
  for (Step& step : steps_) {
    const Term& term = step.term;
    if (term.kind == Term::Kind::kCall) {
      const size_t first = stack.size() - step.places.size();
      const bool updates = &step != &steps_.back() &&
                           (&step + 1)->term.kind == Term::Kind::kStore &&
                           (&step + 1)->term.form == Term::Form::kOperator;
      const bool views = (step.function->Rearranges() &&
                          !step.function->Is({".shape", "size", "clone", "cat", "stack"})) ||
                         step.function->Is({"detach", "float"});
      Origins origins = {absl::StrCat(term.offset)};
      for (size_t i = first; i < stack.size() && (views || updates); ++i) {
        if (i == first || step.function->Is({"()"})) origins.merge(stack[i]);
      }
      stack.resize(first);
      stack.push_back(std::move(origins));
    } else if (term.kind == Term::Kind::kStore) {
      for (const int variable : step.variables) variables[variable] = stack.back();
      for (const std::string& origin : stack.back()) {
        if (term.form == Term::Form::kOperator) updated[origin] = {&step, step.variables[0]};
      }
      stack.pop_back();
    } else {
      const bool is_input = term.kind == Term::Kind::kName && step.variable < 0;
      stack.push_back(step.variable >= 0 ? variables[step.variable]
                      : is_input         ? Origins{term.text}
                                         : Origins());
      for (const std::string& origin : stack.back()) {
        const auto update = updated.find(origin);
        if (update != updated.end() && step.variable < update->second.second)
          update->second.first->shared_with = term.text;
      }
    }
  }
}

// Each statement as nested calls, with every argument in its place and none that has its default.
std::string Formula::Meaning() const {
  std::string statements;
  std::vector<std::string> stack;
  for (const Step& step : steps_) {
    const Term& term = step.term;
    if (term.kind == Term::Kind::kNumber) stack.push_back(Spelt(NumberOf(term)));
    if (term.kind == Term::Kind::kText) stack.push_back(absl::StrCat("'", term.text, "'"));
    if (term.kind == Term::Kind::kName) {
      const Value* constant = step.variable < 0 ? FindConstant(term.text) : nullptr;
      stack.push_back(constant != nullptr ? Spelt(*constant)
                      : step.variable < 0 ? term.text
                                          : absl::StrCat("$", step.variable));
    }
    if (term.kind == Term::Kind::kStore) {
      absl::StrAppend(&statements, "$", absl::StrJoin(step.variables, ",$"), "=", stack.back(),
                      ";");
      stack.pop_back();
    }
    if (term.kind != Term::Kind::kCall) continue;
    const size_t first = stack.size() - step.places.size();
    std::multimap<int, std::string> arguments;
    for (size_t i = 0; i < step.places.size(); ++i) {
      if (step.dtype == static_cast<int>(i) && stack[first + i] != Value(Type::kReal).Describe()) {
        arguments.emplace(-1, stack[first + i]);
      }
      if (step.places[i] < 0) continue;
      // A list differs from a tuple only as an index, which a sum or a variable may become.
      if (!step.function->Is({"[]", "add"}) && stack[first + i].starts_with("list "))
        stack[first + i].erase(0, 5);
      const std::optional<Value>& fallback = step.function->parameters[step.places[i]].fallback;
      if (fallback && Spelt(*fallback) == stack[first + i]) continue;
      arguments.emplace(step.places[i], std::move(stack[first + i]));
    }
    stack.resize(first);
    stack.push_back(absl::StrCat(term.form == Term::Form::kList ? "list " : "",
                                 step.function->names.front(), "(",
                                 absl::StrJoin(arguments, ",", absl::PairFormatter(":")), ")"));
  }
  return statements + stack.back();
}

Formula::MatrixUses Formula::UsesOf(const std::set<std::string>& matrices,
                                    const std::set<std::string>& tensors) const {
  MatrixUses uses;
  const auto leaf = [&](const Term& term) {
    if (term.kind != Term::Kind::kName) return Flow{.text = term.text};
    if (matrices.contains(term.text)) return Flow{.matrices = {{term.text, false}}};
    return Flow{.is_activation = tensors.contains(term.text)};
  };
  uses.last = Deduce<Flow>(leaf, [&](const Step& step, std::span<const Flow> arguments) {
                return Follow(*step.function, arguments, uses);
              }).last;
  return uses;
}

}  // namespace ablate::formula
