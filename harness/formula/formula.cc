#include "harness/formula/formula.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "harness/formula/call.h"
#include "harness/formula/grammar.h"

namespace ablate::formula {
namespace {

const FunctionInfo& FunctionFor(const Term& call, const Scope& scope) {
  const FunctionInfo* function = FindFunction(call.text);
  if (function == nullptr) {
    const bool is_attribute = call.text.starts_with('.');
    std::vector<std::string> valid;
    for (const FunctionInfo& other : Functions()) {
      for (const std::string_view name : other.names) {
        if (is_attribute ? name[0] == '.' : absl::ascii_isalpha(name[0])) valid.emplace_back(name);
      }
    }
    std::string cause = UnknownName(is_attribute ? "attribute" : "function", call.text, valid);
    absl::StrAppend(&cause, cause.ends_with('?') ? " " : "; ", "`ablate list ops` names them all");
    if (is_attribute && FindFunction(call.text.substr(1)) != nullptr) {
      cause = absl::StrCat(call.text.substr(1), " is a function, so it needs brackets");
    } else if (std::ranges::count(scope.names, call.text) > 0) {
      cause =
          absl::StrCat("'", call.text, "' is no function; a matrix is applied as x @ ", call.text);
    }
    throw TextError(call.offset, cause);
  }
  if (function->needs != Service::kNone &&
      std::ranges::count(scope.services, function->needs) == 0) {
    throw TextError(call.offset, absl::StrCat(scope.place, " cannot call ", call.text));
  }
  return *function;
}

// -1 for a keyword that says where or how PyTorch stores a tensor.
int PlaceOfKeyword(std::string_view keyword, const Term& call, const FunctionInfo& function) {
  if (keyword == "device" || keyword == "dtype") return -1;
  if (keyword == "axis") keyword = "dim";
  if (keyword == "keepdims") keyword = "keepdim";
  std::vector<std::string> valid;
  for (const FunctionInfo::Parameter& parameter : function.parameters) {
    if (parameter.name == keyword) return static_cast<int>(valid.size());
    valid.emplace_back(parameter.name);
  }
  throw TextError(call.offset,
                  absl::StrCat(call.text, ": ", UnknownName("argument", keyword, valid)));
}

std::vector<int> PlacesOfArguments(const Term& call, const FunctionInfo& function) {
  const int count = static_cast<int>(function.parameters.size());
  const auto refuse = [&](const auto&... parts) {
    const std::string_view list = function.signature.substr(function.signature.rfind('('));
    throw TextError(call.offset, absl::StrCat(call.text, list, " ", parts...));
  };
  std::vector<int> places;
  for (const std::string& keyword : call.names) {
    int place =
        keyword.empty() ? static_cast<int>(places.size()) : PlaceOfKeyword(keyword, call, function);
    if (function.variadic) place = std::min(place, count - 1);
    if (place >= count) refuse("is given too many arguments");
    if (!keyword.empty() && place >= 0 && std::ranges::count(places, place) > 0) {
      refuse("is given '", keyword, "' twice");
    }
    places.push_back(place);
  }
  for (int place = 0; place < count - (function.variadic ? 1 : 0); ++place) {
    const FunctionInfo::Parameter& parameter = function.parameters[place];
    if (!parameter.fallback && std::ranges::count(places, place) == 0)
      refuse("needs '", parameter.name, "'");
  }
  return places;
}

std::vector<Value> Arrange(std::span<Value> given, const std::vector<int>& places,
                           const FunctionInfo& function) {
  std::vector<Value> arguments;
  arguments.reserve(function.parameters.size());
  for (const auto& parameter : function.parameters)
    arguments.push_back(parameter.fallback.value_or(Value()));
  std::vector<Value> rest;
  for (size_t i = 0; i < given.size(); ++i) {
    if (places[i] < 0) continue;
    const bool is_rest = function.variadic && places[i] == std::ssize(arguments) - 1;
    (is_rest ? rest.emplace_back() : arguments[places[i]]) = std::move(given[i]);
  }
  if (function.variadic) arguments.back() = Flatten(rest);
  return arguments;
}

}  // namespace

absl::StatusOr<Formula> Formula::Compile(const Node& scalar, const Scope& scope) {
  Formula formula;
  formula.scalar_ = scalar;
  ABSL_ASSIGN_OR_RETURN(const std::string text, scalar.AsText());
  try {
    std::vector<std::string> variables;
    for (Term& term : Parse(text)) formula.Resolve(std::move(term), scope, variables);
    formula.variable_count_ = variables.size();
    formula.RequireTruthValues();
  } catch (const TextError& error) {
    return scalar.ErrorAt(error.offset, error.what());
  }
  return formula;
}

// Each assignment makes a new variable, so reusing a name does not change the meaning.
void Formula::Resolve(Term term, const Scope& scope, std::vector<std::string>& variables) {
  Step step;
  if (term.kind == Term::Kind::kCall) {
    step.function = &FunctionFor(term, scope);
    step.places = PlacesOfArguments(term, *step.function);
    const auto shares_uses = [&](const Step& other) {
      return other.function == step.function ||
             (other.function != nullptr && other.function->needs == Service::kAttention &&
              step.function->needs == Service::kAttention);
    };
    step.use = static_cast<int>(std::ranges::count_if(steps_, shares_uses));
  } else if (term.kind == Term::Kind::kStore) {
    for (const std::string& name : term.names) {
      step.variables.push_back(static_cast<int>(variables.size()));
      variables.push_back(name);
    }
  } else if (term.kind == Term::Kind::kName) {
    const auto latest = std::ranges::find(std::views::reverse(variables), term.text);
    step.variable = static_cast<int>(variables.rend() - latest) - 1;
    if (step.variable < 0 && FindConstant(term.text) == nullptr) {
      if (std::ranges::count(scope.names, term.text) == 0) {
        std::vector<std::string> valid = ConstantNames();
        valid.insert(valid.begin(), scope.names.begin(), scope.names.end());
        valid.insert(valid.begin(), variables.begin(), variables.end());
        std::string cause = UnknownName("name", term.text, valid);
        if (!cause.ends_with('?')) cause += "; declare it under `parameters` or `constants`";
        throw TextError(term.offset, cause);
      }
      if (std::ranges::count(inputs_, term.text) == 0) inputs_.push_back(term.text);
    }
  }
  step.term = std::move(term);
  steps_.push_back(std::move(step));
}

Value Formula::Run(Host& host, const RunOptions& options) const {
  std::vector<Value> variables(variable_count_);
  std::vector<Value> stack;
  const auto located = [&](const Step& step, const ShapeError& error) {
    return std::string(scalar_.ErrorAt(step.term.offset, error.what()).message());
  };
  for (const Step& step : steps_) {
    try {
      Execute(step, host, options, variables, stack);
    } catch (const EmptySlice& error) {
      throw EmptySlice(located(step, error));
    } catch (const ShapeError& error) {
      if (!error.slot.empty()) throw;  // of a component that it called
      throw ShapeError(located(step, error));
    }
  }
  return stack.back();
}

void Formula::Execute(const Step& step, Host& host, const RunOptions& options,
                      std::vector<Value>& variables, std::vector<Value>& stack) const {
  const Term& term = step.term;
  if (term.kind == Term::Kind::kNumber) {
    stack.emplace_back(term.number);
  } else if (term.kind == Term::Kind::kText) {
    stack.emplace_back(std::string_view(term.text));
  } else if (term.kind == Term::Kind::kName && step.variable >= 0) {
    stack.push_back(variables[step.variable]);
  } else if (term.kind == Term::Kind::kName) {
    const Value* constant = FindConstant(term.text);
    stack.push_back(constant != nullptr ? *constant : host.Lookup(term.text));
  } else if (term.kind == Term::Kind::kCall) {
    const size_t first = stack.size() - step.places.size();
    Call call(*step.function, Arrange(std::span(stack).subspan(first), step.places, *step.function),
              step.use, host, options);
    stack.resize(first);
    stack.push_back(call.Run());
  } else {
    const Tuple* tuple = stack.back().As<Tuple>();
    const size_t count = step.variables.size();
    CHECK_SHAPES(count == 1 || (tuple != nullptr && tuple->items.size() == count), "cannot unpack ",
                 stack.back().Describe(), " into ", count, " names");
    for (size_t i = 0; i < count; ++i) {
      variables[step.variables[i]] = count == 1 ? stack.back() : tuple->items[i];
    }
    stack.pop_back();
  }
}

absl::Status Formula::ResultError(std::string_view cause) const {
  return scalar_.ErrorAt(steps_.back().term.offset, cause);
}

}  // namespace ablate::formula
