#include "harness/formula/python.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "harness/config/node.h"
#include "harness/formula/types.h"
#include "harness/tensor/graph.h"

namespace ablate::formula {
namespace {

// How PyTorch takes the functions that need no special care. `module` is "torch" for one that is a
// method too, "F", or empty for a method alone. `takes` has a letter for each parameter:
//   t a tensor   a one that is not truth   r one of floats   b one of truth values
//   i whole numbers   f a flag   - anything
struct Convention {
  std::string_view functions, module, takes;
};

constexpr Convention kConventions[] = {
    {"sqrt rsqrt reciprocal exp exp2 expm1 log log2 log1p sin cos atan erf sigmoid tanh sign",
     "torch", "t"},
    {"abs floor ceil round trunc square", "torch", "a"},
    {"maximum minimum outer", "torch", "tt"},
    {"clamp clamp_min clamp_max", "torch", "a--"},
    {"relu relu6 hardtanh", "F", "a--"},
    {"leaky_relu hardsigmoid hardswish logsigmoid softsign softplus silu gelu mish elu celu selu",
     "F", "r-"},
    {"glu", "F", "ri"},
    {"normalize", "F", "r-i-"},
    {"sum amax amin max min", "torch", "tif"},
    {"mean logsumexp", "torch", "rif"},
    {"var std", "torch", "riff-"},
    {"argmax", "torch", "aif"},
    {"softmax log_softmax", "torch", "ri"},
    {"cumsum unbind unsqueeze squeeze tril triu", "torch", "ti"},
    {"chunk split flatten transpose roll", "torch", "tii"},
    {"cat stack", "torch", "-i"},
    {"reshape permute expand repeat flip size", "", "ti"},
    {"repeat_interleave", "", "tii"},
    {"reshape_as expand_as", "", "tt"},
    {"detach contiguous clone", "", "t"},
    {"zeros_like ones_like full_like", "torch", "t-"},
};

const std::map<std::string_view, std::string_view>& Symbols() {
  static const absl::NoDestructor<std::map<std::string_view, std::string_view>> kSymbols(
      {{"add", "+"},
       {"sub", "-"},
       {"mul", "*"},
       {"div", "/"},
       {"floor_divide", "//"},
       {"remainder", "%"},
       {"pow", "**"},
       {"matmul", "@"},
       {"lt", "<"},
       {"le", "<="},
       {"gt", ">"},
       {"ge", ">="},
       {"eq", "=="},
       {"ne", "!="},
       {"logical_and", "&"},
       {"logical_or", "|"}});
  return *kSymbols;
}

GraphOperand OperandFor(const Value& value) {
  return value.IsTensor() ? GraphOperand(value.As<Lazy>()->Evaluate())
                          : GraphOperand::Value{value.node};
}

void DefineInGraph(Value& value) {
  Graph& graph = *Graph::Current();
  if (!value.IsTensor()) {
    value.node = graph.DefineOther();
    return;
  }
  const Recording paused(nullptr);
  Tensor tensor = value.As<Lazy>()->Evaluate();
  graph.Define(tensor);
  value.content = Lazy(tensor);
}

void RecordPython(std::string_view text, std::span<const Value> operands,
                  std::span<Value> results) {
  std::vector<GraphOperand> recorded;
  for (const Value& operand : operands) recorded.push_back(OperandFor(operand));
  Graph::Current()->Add(Graph::Node::Kind::kPython, text, std::move(recorded));
  for (Value& result : results) DefineInGraph(result);
}

std::string_view ConversionTo(Type type) {
  return type == Type::kReal ? "float" : type == Type::kTruth ? "bool" : "long";
}

std::string Converted(std::string_view text, const Value& value, Type type) {
  const std::string_view conversion = ConversionTo(type);
  if (conversion == ConversionTo(value.type)) return std::string(text);
  if (value.IsTensor()) return absl::StrCat(text, ".", conversion, "()");
  return absl::StrCat(conversion == "long" ? "int" : conversion, "(", text, ")");
}

std::string LiteralOf(const Value& constant) {
  if (const auto* text = constant.As<std::string_view>())
    return absl::StrCat("\"", absl::CHexEscape(*text), "\"");
  if (constant.As<Ellipsis>() != nullptr) return "...";
  if (!constant.IsNumber()) return constant.Describe();
  const double number = constant.As<Lazy>()->number().value_or(0);
  if (constant.type == Type::kTruth) return number != 0 ? "True" : "False";
  if (std::isinf(number)) return "torch.inf";
  if (number == std::numbers::pi) return "torch.pi";
  if (number == std::numbers::e) return "torch.e";
  if (constant.type != Type::kReal && number < 0x1p62)
    return absl::StrCat(static_cast<int64_t>(number));
  const std::string digits = Node::Real(number).text;
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

// One call in Python, where {k} is the argument that was written in place k.
class Spelling {
 public:
  Spelling(const Term& term, const Call& call, std::span<const Value> given,
           std::span<const int> places, const Value& result)
      : term_(term),
        c_(call),
        f_(call.function()),
        name_(f_.names.front()),
        given_(given),
        places_(places),
        result_(result) {}

  std::string Text() const {
    for (const auto part : {&Spelling::OfSyntax, &Spelling::OfOperator, &Spelling::OfNumbers}) {
      if (std::string text = (this->*part)(); !text.empty()) return text;
    }
    for (const auto part : {&Spelling::OfElements, &Spelling::OfReduction, &Spelling::OfCreation,
                            &Spelling::OfOthers, &Spelling::ByConvention}) {
      const std::string text = (this->*part)();
      if (!text.empty())
        return result_.IsNumber() && !f_.Is({"size"}) ? absl::StrCat("(", text, ").item()") : text;
    }
    c_.Fail("it has no form in PyTorch");
  }

 private:
  bool Written(int i) const { return std::ranges::count(places_, i) > 0 && c_.Has(i); }

  // The written argument k, as Convention's `letter` needs it.
  std::string Given(size_t k, char letter) const {
    const Value& value = given_[k];
    std::string text = absl::StrCat("{", k, "}");
    if (const Tuple* tuple = value.As<Tuple>()) {
      const auto any = [&](Type type) {
        return std::ranges::count(tuple->items, type, &Value::type) > 0;
      };
      if (letter == 'i' && (any(Type::kReal) || any(Type::kTruth)))
        return absl::StrCat("tuple(map(int, ", text, "))");
      if (letter == 'r' && (any(Type::kTruth) || any(Type::kCount) || any(Type::kWhole)))
        return absl::StrCat("tuple(map(Tensor.float, ", text, "))");
      return text;
    }
    if (value.As<Lazy>() == nullptr || letter == '-') return text;
    if (letter == 'i' || (letter == 'a' && value.type == Type::kTruth))
      text = Converted(text, value, Type::kWhole);
    if (letter == 'r') text = Converted(text, value, Type::kReal);
    if (letter == 'b' || letter == 'f') text = Converted(text, value, Type::kTruth);
    if (value.IsTensor() || letter == 'i' || letter == 'f') return text;
    return absl::StrCat("torch.full((), ", text, ", device={device})");
  }

  // The argument of parameter i, or its default.
  std::string At(int i, char letter = '-') const {
    const auto place = std::ranges::find(places_, i);
    return place == places_.end() ? LiteralOf(c_[i]) : Given(place - places_.begin(), letter);
  }

  // The arguments of a last parameter *name, with tuples unpacked.
  std::vector<std::string> Rest(char letter) const {
    std::vector<std::string> items;
    for (size_t k = 0; k < given_.size(); ++k) {
      if (places_[k] != std::ssize(f_.parameters) - 1) continue;
      items.push_back((given_[k].As<Tuple>() != nullptr ? "*" : "") + Given(k, letter));
    }
    return items;
  }

  static std::string TupleOf(const std::vector<std::string>& items) {
    return absl::StrCat("(", absl::StrJoin(items, ", "), items.size() == 1 ? ",)" : ")");
  }

  // Where PyTorch wants a tuple, and we take one number too.
  std::string SizesAt(int i) const { return c_[i].IsNumber() ? TupleOf({At(i, 'i')}) : At(i, 'i'); }

  std::string AllAxes() const {
    std::vector<std::string> axes;
    for (int axis = 0; axis < c_.Operand(0).shape().rank(); ++axis)
      axes.push_back(absl::StrCat(axis));
    return TupleOf(axes);
  }

  std::string OfSyntax() const {
    if (f_.Is({"*"})) return At(0);
    if (f_.Is({"()"}))
      return term_.form == Term::Form::kList
                 ? absl::StrCat("[", absl::StrJoin(Rest('-'), ", "), "]")
                 : TupleOf(Rest('-'));
    if (f_.Is({".values", ".indices"})) return At(0) + (f_.Is({".values"}) ? "[0]" : "[1]");
    if (f_.Is({".shape"})) return At(0, 't') + ".shape";
    if (f_.Is({".dtype", ".device"})) return LiteralOf(result_);
    if (f_.Is({"float"}) && c_[0].As<Lazy>() == nullptr) return absl::StrCat("float(", At(0), ")");
    if (f_.Is({"to", "int", "bool", "float"})) return Converted(At(0), c_[0], result_.type);
    std::vector<std::string> items;
    if (f_.Is({":"})) {
      for (size_t k = 0; k < given_.size(); ++k)
        items.push_back(given_[k].IsNumber() ? Given(k, 'i') : "");
      return absl::StrJoin(items, ":");
    }
    if (!f_.Is({"[]"})) return "";
    if (given_.size() == 2 && given_[1].As<Tuple>() != nullptr) {
      const bool numbers = std::ranges::all_of(c_.Items(1), &Value::IsNumber);
      return absl::StrCat(At(0), "[", Given(1, numbers ? 'i' : '-'), "]");
    }
    items = Rest('i');
    const bool unpacks =
        std::ranges::any_of(items, [](const std::string& item) { return item.starts_with('*'); });
    return absl::StrCat(At(0), "[", unpacks ? TupleOf(items) : absl::StrJoin(items, ", "), "]");
  }

  std::string OfOperator() const {
    if (f_.Is({"add"}) && c_[0].As<Tuple>() != nullptr) {
      if (c_[0].As<Tuple>()->is_list == c_[1].As<Tuple>()->is_list) return At(0) + " + " + At(1);
      return absl::StrCat(c_[0].As<Tuple>()->is_list ? "[*" : "(*", At(0), ", *", At(1),
                          c_[0].As<Tuple>()->is_list ? "]" : ")");
    }
    const bool logical = name_.starts_with("logical_");
    const auto operand = [&](int i) {
      if (logical) return Converted(At(i), c_[i], Type::kTruth);
      const bool needs_floats =
          f_.Is({"matmul"}) ||
          (f_.Is({"pow"}) && i == 0 && c_[1].type != Type::kReal && result_.type == Type::kReal);
      if (needs_floats) return Converted(At(i), c_[i], Type::kReal);
      const bool refuses_truth =
          f_.Is({"sub", "neg", "floor_divide", "remainder", "pow"}) && result_.IsTensor();
      return refuses_truth && c_[i].type == Type::kTruth ? Converted(At(i), c_[i], result_.type)
                                                         : At(i);
    };
    if (f_.Is({"neg"})) return "-" + operand(0);
    if (f_.Is({"logical_not"})) return result_.IsNumber() ? At(0) + " == 0" : "~" + operand(0);
    // PyTorch has no derivative for these two as operators.
    if (result_.IsTensor() && result_.type == Type::kReal) {
      if (f_.Is({"floor_divide"}))
        return absl::StrCat("torch.div(", operand(0), ", ", operand(1),
                            ", rounding_mode=\"floor\")");
      if (f_.Is({"remainder"}) && c_[0].IsNumber()) return At(0, 'r') + " % " + operand(1);
    }
    const auto symbol = Symbols().find(name_);
    return symbol == Symbols().end()
               ? ""
               : absl::StrCat(operand(0), " ", symbol->second, " ", operand(1));
  }

  std::string OfNumbers() const {
    if (!result_.IsNumber()) return "";
    // Python's own functions would raise an error.
    if (given_.size() == 1 && !std::isfinite(result_.As<Lazy>()->number().value_or(0))) return "";
    const auto as_result = [&](int i) { return Converted(At(i), c_[i], result_.type); };
    if (f_.Is({"sqrt", "exp", "expm1", "log", "log2", "log1p", "sin", "cos", "atan", "erf", "tanh",
               "floor", "ceil", "trunc"})) {
      return absl::StrCat("math.", name_, "(", At(0), ")");
    }
    if (f_.Is({"rsqrt"})) return At(0) + " ** -0.5";
    if (f_.Is({"abs", "round"})) return absl::StrCat(name_, "(", At(0), ")");
    if (f_.Is({"max", "min", "maximum", "minimum"}))
      return absl::StrCat(name_.substr(0, 3), "(", as_result(0), ", ", as_result(1), ")");
    if (f_.Is({"where"}))
      return absl::StrCat("(", as_result(1), " if ", At(0), " else ", as_result(2), ")");
    return "";
  }

  std::string Choice(int condition, int a, int b) const {
    const auto as_result = [&](int i) {
      return c_[i].IsNumber() || f_.Is({"masked_fill"}) ? Converted(At(i), c_[i], result_.type)
                                                        : At(i);
    };
    return absl::StrCat("torch.where(", At(condition, 'b'), ", ", as_result(a), ", ", as_result(b),
                        ")");
  }

  // Where we take a tensor for what PyTorch wants as a number, or the other way.
  std::string OfElements() const {
    if (f_.Is({"where"})) return Choice(0, 1, 2);
    if (f_.Is({".where"})) return Choice(1, 0, 2);
    if (f_.Is({"masked_fill"})) {
      if (!c_[2].IsNumber() || !c_[0].IsTensor()) return Choice(1, 2, 0);
      return absl::StrCat(At(0), ".masked_fill(", At(1, 'b'), ", ", At(2), ")");
    }
    if (f_.Is({"lerp"})) {
      const std::string start = At(0, 'r');
      return absl::StrCat(start, " + ", At(2), " * (", c_[1].IsTensor() ? At(1, 'r') : At(1), " - ",
                          start, ")");
    }
    if (f_.Is({"max", "min"}) && ComparesTwo(c_))
      return absl::StrCat("torch.", name_, "imum(", At(0, 't'), ", ", At(1, 't'), ")");
    if (f_.Is({"clamp"}) && Written(1) && Written(2) && c_[1].IsTensor() != c_[2].IsTensor()) {
      return absl::StrCat(At(0, 'a'), ".clamp(min=", At(1), ").clamp(max=", At(2), ")");
    }
    if (!f_.Is({"leaky_relu", "elu", "celu", "softplus"}) || !c_[1].IsTensor()) return "";
    const std::string x = At(0, 'r');
    if (f_.Is({"celu"})) return absl::StrCat(At(1), " * F.elu(", x, " / ", At(1), ")");
    if (f_.Is({"softplus"})) return absl::StrCat("F.softplus(", x, " * ", At(1), ") / ", At(1));
    return absl::StrCat("torch.where(", x, " > 0, ", x, ", ", At(1), " * ",
                        f_.Is({"elu"}) ? absl::StrCat("F.elu(", x, ")") : x, ")");
  }

  std::string OfReduction() const {
    if (f_.Is({"var", "std"}) && (c_[1].type == Type::kTruth || Written(4))) {
      const bool flag_first = c_[1].type == Type::kTruth;
      return absl::StrCat(At(0, 'r'), ".", name_, "(dim=", flag_first ? "None" : At(1, 'i'),
                          ", correction=", Written(4) ? At(4) : At(1, 'i'),
                          ", keepdim=", At(3, 'f'), ")");
    }
    if (f_.Is({"vector_norm", "linalg.norm"})) {
      return absl::StrCat("torch.linalg.vector_norm(", At(0, 'r'),
                          c_[1].IsNumber() && Written(1) ? ", ord=" + At(1) : "",
                          Written(2) ? ", dim=" + At(2, 'i') : "",
                          Written(3) ? ", keepdim=" + At(3, 'f') : "", ")");
    }
    if (f_.Is({"sum", "mean", "amax", "amin", "max", "min", "logsumexp"}) && !c_.Has(1) &&
        (Written(2) || f_.Is({"logsumexp"}))) {
      return absl::StrCat(At(0, f_.Is({"mean", "logsumexp"}) ? 'r' : 't'),
                          f_.Is({"max", "min"}) ? ".a" : ".", name_, "(", AllAxes(),
                          ", keepdim=", Written(2) ? At(2, 'f') : "False", ")");
    }
    if (!f_.Is({"layer_norm", "rms_norm"})) return "";
    const int epsilon = static_cast<int>(f_.parameters.size()) - 1;
    std::string text = absl::StrCat("F.", name_, "(", At(0, 'r'), ", ",
                                    Written(1) ? SizesAt(1) : At(0) + ".shape[-1:]");
    for (int i = 2; i < epsilon; ++i) {
      if (Written(i)) absl::StrAppend(&text, ", ", f_.parameters[i].name, "=", At(i, 'r'));
    }
    // By default it would follow the precision.
    if (!c_.Has(epsilon)) return text + ", eps=2**-23)";
    return text + (Written(epsilon) ? ", eps=" + At(epsilon) : "") + ")";
  }

  std::string OfCreation() const {
    const auto number = [&](int i) { return c_[i].type == Type::kTruth ? At(i, 'i') : At(i); };
    std::string arguments;
    if (f_.Is({"zeros", "ones"})) arguments = TupleOf(Rest('i'));
    if (f_.Is({"full"})) arguments = SizesAt(0) + ", " + At(1);
    if (f_.Is({"eye"})) arguments = At(0, 'i');
    if (f_.Is({"tensor"})) arguments = At(0);
    if (f_.Is({"linspace"})) arguments = absl::StrCat(number(0), ", ", number(1), ", ", At(2, 'i'));
    if (f_.Is({"arange"})) {
      arguments = c_.Has(1) ? number(0) + ", " + number(1) : (Written(2) ? "0, " : "") + number(0);
      if (Written(2)) arguments += ", " + number(2);
    }
    return arguments.empty() ? ""
                             : absl::StrCat("torch.", name_, "(", arguments, ", device={device})");
  }

  std::string OfOthers() const {
    if (f_.Is({".T"})) return At(0) + (c_.Operand(0).shape().rank() == 2 ? ".T" : "");
    if (f_.Is({".mT"})) return At(0) + ".mT";
    if (f_.Is({"unflatten"}))
      return absl::StrCat(At(0), ".unflatten(", At(1, 'i'), ", ", SizesAt(2), ")");
    if (f_.Is({"einsum"}))
      return absl::StrCat("torch.einsum(", At(0), ", ", absl::StrJoin(Rest('r'), ", "), ")");
    if (f_.Is({"pad"}))
      return absl::StrCat("F.pad(", At(0), ", ", At(1, 'i'), Written(3) ? ", value=" + At(3) : "",
                          ")");
    if (f_.Is({"normalize"}) && !c_.Has(2))
      return absl::StrCat("F.normalize(", At(0, 'r'), ", ", At(1), ", ", AllAxes(), ", ", At(3),
                          ")");
    if (!f_.Is({"linear"})) return "";
    const std::string product = absl::StrCat("F.linear(", At(0, 'r'), ", ", At(1, 'r'));
    if (!Written(2)) return product + ")";
    const bool plain = c_.Operand(2).shape() == Shape{c_.Operand(1).shape()[0]};
    return plain ? absl::StrCat(product, ", ", At(2, 'r'), ")")
                 : absl::StrCat(product, ") + ", At(2));
  }

  std::string ByConvention() const {
    const auto* convention = std::ranges::find_if(kConventions, [&](const Convention& one) {
      const std::vector<std::string_view> names = absl::StrSplit(one.functions, ' ');
      return std::ranges::count(names, name_) > 0;
    });
    if (convention == std::end(kConventions)) return "";
    std::vector<std::string> arguments;
    for (int i = 0; i < std::ssize(f_.parameters); ++i) {
      const char letter = convention->takes[i];
      if (f_.variadic && i == std::ssize(f_.parameters) - 1) {
        const std::vector<std::string> rest = Rest(letter);
        arguments.push_back(c_.Items(i).empty() ? "()" : absl::StrJoin(rest, ", "));
      } else if (Written(i)) {
        const FunctionInfo::Parameter& parameter = f_.parameters[i];
        arguments.push_back(absl::StrCat(
            parameter.fallback ? absl::StrCat(parameter.name, "=") : "", At(i, letter)));
      }
    }
    const bool as_method = convention->module.empty() ||
                           (convention->module == "torch" && term_.form == Term::Form::kMethod &&
                            !name_.ends_with("_like") && c_[0].IsTensor());
    if (!as_method)
      return absl::StrCat(convention->module, ".", name_, "(", absl::StrJoin(arguments, ", "), ")");
    return absl::StrCat(arguments[0], ".", name_, "(",
                        absl::StrJoin(arguments.begin() + 1, arguments.end(), ", "), ")");
  }

  const Term& term_;
  const Call& c_;
  const FunctionInfo& f_;
  std::string_view name_;
  std::span<const Value> given_;
  std::span<const int> places_;
  const Value& result_;
};

}  // namespace

Value RecordedLiteral(Value constant) {
  if (IsRecording()) RecordPython(LiteralOf(constant), {}, {&constant, 1});
  return constant;
}

Value RecordedNumber(std::string_view name, Value number) {
  Graph* const graph = Graph::Current();
  if (graph == nullptr) return number;
  const double value = number.As<Lazy>()->number().value_or(0);
  const GraphOperand operand = number.type == Type::kReal ? GraphOperand(value)
                               : number.type == Type::kTruth
                                   ? GraphOperand(value != 0)
                                   : GraphOperand(static_cast<int64_t>(value));
  graph->Add(Graph::Node::Kind::kOp, "number", {operand, name});
  DefineInGraph(number);
  graph->Name(number.node, name);
  return number;
}

Value RecordedCast(const Value& tensor, Type dtype) {
  if (ConversionTo(tensor.type) == ConversionTo(dtype)) return tensor;
  Value cast = [&] {
    const Recording paused(nullptr);
    return Cast(tensor, dtype);
  }();
  if (IsRecording()) RecordPython(Converted("{0}", tensor, dtype), {&tensor, 1}, {&cast, 1});
  return cast;
}

void RecordCallOf(const Term& term, const Call& call, std::span<const Value> given,
                  std::span<const int> places, Value& result) {
  if (IsRecording())
    RecordPython(Spelling(term, call, given, places, result).Text(), given, {&result, 1});
}

void RecordPlaces(const Value& list, Value& tensor) {
  tensor.type = Type::kWhole;
  if (IsRecording())
    RecordPython("torch.tensor({0}, dtype=torch.long, device={device})", {&list, 1}, {&tensor, 1});
}

void RecordStore(const std::vector<std::string>& names, const Value& value,
                 std::vector<Value>& items) {
  if (!IsRecording()) return;
  if (names.size() > 1) RecordPython("{0}", {&value, 1}, items);
  for (size_t i = 0; i < names.size(); ++i) {
    Graph::Current()->Name(OperandFor(items[i]).As<GraphOperand::Value>()->id, names[i]);
  }
}

}  // namespace ablate::formula
