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
#include "harness/formula/python.h"
#include "harness/formula/types.h"
#include "harness/ops/arithmetic.h"
#include "harness/tensor/graph.h"

namespace ablate::formula {
namespace {

// Names that mean something else in that module.
void RefuseInModule(const Term& call, const FunctionInfo& function) {
  const auto refuse = [&](const auto&... parts) {
    throw TextError(call.offset, absl::StrCat(parts...));
  };
  if (call.module == "self" && function.needs == Service::kNone) {
    refuse("self.", call.text, " would be a module, which may have weights of its own; write ",
           call.text, "(...) for the function, and declare any weights under `parameters`");
  }
  if (call.module == "math" && function.Is({"remainder"})) {
    refuse("math.remainder rounds to the nearest multiple, which we lack; a % b rounds down");
  }
  if (!call.module.empty() && call.module != "self" && function.Is({"dropout"}) &&
      call.names.size() == 1) {
    refuse("PyTorch's default rate is 0.5; give p, or write dropout(x) for the model's rate");
  }
}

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
  RefuseInModule(call, *function);
  return *function;
}

// -1 for a keyword that says where or how PyTorch stores a tensor.
int PlaceOfKeyword(std::string_view keyword, const Term& call, const FunctionInfo& function) {
  if (keyword == "dtype" && function.Is({"to"})) keyword = "other";
  if (keyword == "device" || keyword == "dtype") return -1;
  if (keyword == "ord" && function.Is({"vector_norm"})) keyword = "p";
  if (keyword == "input") return 0;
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

// Null for None.
const Type* DtypeOf(const Value& value) {
  CHECK_SHAPES(value.As<Type>() != nullptr || value.As<None>() != nullptr,
               "dtype must be a type such as torch.long, but is ", value.Describe());
  return value.As<Type>();
}

// As an index, a list holds places along one axis. So does a tuple, unless it is `alone`.
void ListToPlaces(bool alone, Value& index) {
  const Tuple* list = index.As<Tuple>();
  if (list == nullptr || list->unpacked) return;
  CHECK_SHAPES(!list->nested, "subscript: a list of places must be flat");
  if (alone && !list->is_list) return;
  std::vector<double> places;
  for (const Value& item : list->items) {
    CHECK_SHAPES(item.IsNumber() && item.type != Type::kTruth,
                 "subscript: a list holds places, not ",
                 item.type == Type::kTruth ? "truth values" : item.Describe());
    places.push_back(item.As<Lazy>()->number().value_or(0));
  }
  CHECK_SHAPES(!places.empty(), "subscript: the list of places is empty");
  const bool from_length = index.DependsOnLength();
  Value tensor = [&] {
    const Recording paused(nullptr);
    return Value(Constant("places", {std::ssize(places)}, places));
  }();
  tensor.from_length = from_length;
  RecordPlaces(index, tensor);
  index = std::move(tensor);
}

std::vector<Value> Arrange(std::span<const Value> given, const std::vector<int>& places,
                           const FunctionInfo& function) {
  std::vector<Value> arguments;
  arguments.reserve(function.parameters.size());
  for (const auto& parameter : function.parameters)
    arguments.push_back(parameter.fallback.value_or(Value()));
  std::vector<Value> rest;
  for (size_t i = 0; i < given.size(); ++i) {
    if (places[i] < 0) continue;
    const bool is_rest = function.variadic && places[i] == std::ssize(arguments) - 1;
    (is_rest ? rest.emplace_back() : arguments[places[i]]) = given[i];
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
    formula.FindSharedUpdates();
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
    const auto dtype = std::ranges::find(term.names, "dtype");
    if (dtype != term.names.end() && !step.function->Is({"to"}))
      step.dtype = static_cast<int>(dtype - term.names.begin());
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
  }
  step.term = std::move(term);
  if (step.term.kind == Term::Kind::kName) ResolveName(step, scope, variables);
  steps_.push_back(std::move(step));
}

// Only a plain name can be a variable: self.alpha is the parameter, and torch.pi the number.
void Formula::ResolveName(Step& step, const Scope& scope,
                          const std::vector<std::string>& variables) {
  Term& term = step.term;
  const bool of_library = !term.module.empty() && term.module != "self";
  if (term.module.empty()) {
    const auto latest = std::ranges::find(std::views::reverse(variables), term.text);
    step.variable = static_cast<int>(variables.rend() - latest) - 1;
  }
  if (step.variable >= 0 || FindConstant(term.text) != nullptr) return;
  if (!of_library && std::ranges::count(scope.names, term.text) > 0) {
    if (std::ranges::count(inputs_, term.text) == 0) inputs_.push_back(term.text);
    return;
  }
  const Value* constant = FindConstant("torch." + term.text);
  if (constant != nullptr && (of_library || constant->As<Type>() != nullptr)) {
    term.text.insert(0, "torch.");
    return;
  }
  if (term.text == "bfloat16" || term.text == "float16" || term.text == "half") {
    throw TextError(term.offset,
                    "a formula cannot choose its precision; `training.precision` does");
  }
  std::vector<std::string> valid = ConstantNames();
  if (!of_library) valid.insert(valid.begin(), scope.names.begin(), scope.names.end());
  if (term.module.empty()) valid.insert(valid.begin(), variables.begin(), variables.end());
  std::string cause = UnknownName("name", term.text, valid);
  if (!cause.ends_with('?')) cause += "; declare it under `parameters` or `constants`";
  throw TextError(term.offset, cause);
}

Value Formula::NumberOf(const Term& number) {
  return Value(number.number).Typed(number.is_whole ? Type::kCount : Type::kReal);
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
  return stack.back().IsTensor() ? RecordedCast(stack.back(), Type::kReal) : stack.back();
}

void Formula::Execute(const Step& step, Host& host, const RunOptions& options,
                      std::vector<Value>& variables, std::vector<Value>& stack) const {
  const Term& term = step.term;
  if (term.kind == Term::Kind::kNumber) {
    stack.push_back(RecordedLiteral(NumberOf(term)));
  } else if (term.kind == Term::Kind::kText) {
    stack.push_back(RecordedLiteral(std::string_view(term.text)));
  } else if (term.kind == Term::Kind::kName && step.variable >= 0) {
    stack.push_back(variables[step.variable]);
  } else if (term.kind == Term::Kind::kName) {
    const Value* constant = FindConstant(term.text);
    stack.push_back(constant != nullptr ? RecordedLiteral(*constant) : host.Lookup(term.text));
  } else if (term.kind == Term::Kind::kCall) {
    const size_t first = stack.size() - step.places.size();
    Value result = ExecuteCall(step, std::span(stack).subspan(first), host, options);
    stack.resize(first);
    stack.push_back(std::move(result));
  } else {
    Store(step, stack.back(), variables);
    stack.pop_back();
  }
}

Value Formula::ExecuteCall(const Step& step, std::span<Value> given, Host& host,
                           const RunOptions& options) {
  const FunctionInfo& function = *step.function;
  CHECK_SHAPES(!function.Is({"logical_not"}) || step.term.form != Term::Form::kOperator ||
                   !given[0].IsNumber(),
               "in Python ~True is -2; write causal == 0");
  if (function.Is({"[]"}) && given[0].IsTensor()) {
    const bool alone = given.size() == 2 && step.term.form != Term::Form::kList;
    for (Value& index : given.subspan(1)) ListToPlaces(alone, index);
  }
  // dtype= converts what a function makes from nothing, and what any other is given.
  const Type* const dtype = step.dtype < 0 ? nullptr : DtypeOf(given[step.dtype]);
  const bool creates =
      function.group == "New tensors" && !function.names.front().ends_with("_like");
  for (size_t i = 0; i < given.size(); ++i) {
    if (!given[i].IsTensor()) continue;
    if (function.needs != Service::kNone) given[i] = RecordedCast(given[i], Type::kReal);
    if (dtype != nullptr && !creates && step.places[i] == 0)
      given[i] = RecordedCast(given[i], *dtype);
  }

  Call call(function, Arrange(given, step.places, function), step.use, host, options);
  // The model's parts record their own ops.
  if (function.needs != Service::kNone) return call.Run();
  Value result = [&] {
    const Recording paused(nullptr);
    Value made = call.Run();
    if (function.Is({"()"}))
      std::get<Tuple>(made.content).is_list = step.term.form == Term::Form::kList;
    return made;
  }();
  RecordCallOf(step.term, call, given, step.places, result);
  if (dtype == nullptr || !result.IsTensor()) return result;
  if (*dtype != Type::kReal && result.type != *dtype &&
      (function.Is({"arange"})
           ? result.type == Type::kReal
           : !creates && (*dtype == Type::kTruth || result.type == Type::kReal))) {
    call.Fail("it cannot work in ", Value(*dtype).Describe(), "; convert its result instead");
  }
  return RecordedCast(result, *dtype);
}

void Formula::Store(const Step& step, const Value& value, std::vector<Value>& variables) {
  CHECK_SHAPES(step.shared_with.empty() || !value.IsTensor(), "in PyTorch this would change '",
               step.shared_with, "' too, which is the same tensor; write it out, as in a = a + b");
  const Tuple* tuple = value.As<Tuple>();
  const size_t count = step.variables.size();
  CHECK_SHAPES(count == 1 || (tuple != nullptr && tuple->items.size() == count && !tuple->nested),
               "cannot unpack ", value.Describe(),
               tuple != nullptr && tuple->nested ? " with tuples inside it" : "", " into ", count,
               " names");
  std::vector<Value> items = count == 1 ? std::vector{value} : tuple->items;
  RecordStore(step.term.names, value, items);
  for (size_t i = 0; i < count; ++i) variables[step.variables[i]] = std::move(items[i]);
}

absl::Status Formula::ResultError(std::string_view cause) const {
  return scalar_.ErrorAt(steps_.back().term.offset, cause);
}

}  // namespace ablate::formula
