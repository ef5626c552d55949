#include "harness/graph/op_code.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "harness/graph/code.h"
#include "harness/graph/helpers.h"

namespace ablate::graph {
namespace {

// An op that is one expression. Any other is the function of its name in ops.py, whose parameters
// are its operands in order.
struct OpForm {
  std::string_view op, operands, code;
  std::string_view results;  // names for them, which may be left out
};

// clang-format off
constexpr OpForm kForms[] = {
    {"add", "a b", "{a} + {b}"},
    {"subtract", "a b", "{a} - {b}"},
    {"multiply", "a b", "{a} * {b}"},
    {"divide", "a b", "{a} / {b}"},
    {"floor_divide", "a b", "{a} // {b}"},
    {"copy", "x", "{x}"},
    {"over_square", "a b c", "{a} * {b} / {c} ** 2"},
    {"where", "condition a b", "torch.where({condition}.bool(), {a}, {b})"},
    {"less", "a b", "({a} < {b}).float()"},
    {"less_equal", "a b", "({a} <= {b}).float()"},
    {"equal", "a b", "({a} == {b}).float()"},
    {"floor", "x", "{x}.floor()"},
    {"round", "x", "{x}.round()"},

    {"relu", "x", "F.relu({x})"},
    {"squared_relu", "x", "F.relu({x}).square()"},
    {"gelu_tanh", "x", "F.gelu({x}, approximate=\"tanh\")"},
    {"gelu", "x", "F.gelu({x})"},
    {"silu", "x", "F.silu({x})"},
    {"elu", "x", "F.elu({x})"},
    {"sigmoid", "x", "torch.sigmoid({x})"},
    {"softplus", "x", "F.softplus({x})"},
    {"tanh", "x", "torch.tanh({x})"},
    {"exp", "x", "torch.exp({x})"},
    {"log", "x", "torch.log({x})"},
    {"reciprocal", "x", "1 / {x}"},
    {"rsqrt", "x", "torch.rsqrt({x})"},
    {"sqrt", "x", "torch.sqrt({x})"},
    {"sin", "x", "torch.sin({x})"},
    {"cos", "x", "torch.cos({x})"},
    {"atan", "x", "torch.atan({x})"},
    {"erf", "x", "torch.erf({x})"},
    {"log1p", "x", "torch.log1p({x})"},
    {"expm1", "x", "torch.expm1({x})"},

    {"sum", "x axis", "{x}.sum({axis}, keepdim=True)"},
    {"total", "x", "{x}.sum()"},
    {"cumulative_sum", "x axis", "{x}.float().cumsum({axis})"},
    {"softmax", "x", "{x}.float().softmax(-1)", "weights"},
    {"log_sum_exp", "x", "{x}.float().logsumexp(-1, keepdim=True)", "log_total"},
    {"arg_max", "x", "{x}.argmax(-1)", "choices"},
    {"layer_norm", "x width gain bias eps", "F.layer_norm({x}.float(), ({width},), {gain}, {bias}, {eps})"},
    {"rms_norm", "x width gain eps", "F.rms_norm({x}.float(), ({width},), {gain}, {eps})"},
    {"matmul_transposed", "x w", "F.linear({x}, {w})"},

    {"detach", "x", "{x}.detach()"},
    {"swap_axes", "x axis other_axis", "{x}.transpose({axis}, {other_axis})"},
    {"permute", "x axes", "{x}.permute({axes})"},
    {"expand", "x shape", "{x}.expand({shape})"},
    {"concat", "a b axis", "torch.cat([{a}, {b}], {axis})"},

    {"full", "shape value", "torch.full({shape}, {value}, device={device})"},
    {"uniform_noise", "shape", "torch.rand({shape}, device={device})", "noise"},
    {"drop", "x rate", "F.dropout({x}, {rate})"},
    {"dropout", "x rate", "F.dropout({x}, {rate}, self.training)"},
    {"progress", "", "context.progress"},

    {"arange", "count", "torch.arange({count}, device={device})", "places"},
    {"integer_less", "a b", "({a} < {b}).long()"},
    {"integer_at_least", "a b", "({a} >= {b}).long()"},
    {"at_most", "x most", "{x}.clamp(max={most})"},
    {"abs", "x", "{x}.abs()"},
    {"bucketize", "x edges", "torch.bucketize({x}, {edges}, right=True)", "buckets"},
    {"hash_pairs", "a b a_factor b_factor count", "({a} * {a_factor} ^ {b} * {b_factor}) % {count}", "hashes"},
    {"to_floats", "x", "{x}.float()"},
    {"to_indices", "x", "{x}.long()"},

    // Of the functions in ops.py, only the names of their results.
    {"attend_masked", "", "", "heads"},
    {"cross_entropy", "", "", "loss"},
    {"length_mask", "", "", "mask"},
    {"sort_into_groups", "", "", "sizes slots sources rows"},
    {"top_k", "", "", "choices"},
    {"top_pairs", "", "", "pairs sums"},
};
// clang-format on

std::string ListLiteral(std::span<const double> values, bool exact) {
  const auto append = [&](std::string* out, double value) { *out += RealLiteral(value, exact); };
  return absl::StrCat("[", absl::StrJoin(values, ", ", append), "]");
}

// Speeds that fall as the powers of one base are written so.
std::string SpeedsLiteral(const std::vector<double>& speeds) {
  const auto count = static_cast<double>(speeds.size());
  double base = 0;
  if (speeds.size() > 2 &&
      absl::SimpleAtod(absl::StrFormat("%.9g", std::pow(speeds[1], -count)), &base)) {
    double place = 0;
    const auto fits = [&](double speed) {
      return std::abs(speed * std::pow(base, place++ / count) - 1) < 1e-13;
    };
    if (std::ranges::all_of(speeds, fits))
      return absl::StrCat("[", RealLiteral(base, true), " ** (-i / ", count, ") for i in range(",
                          count, ")]");
  }
  return ListLiteral(speeds, /*exact=*/true);
}

std::string TupleCode(const std::vector<std::string>& items) {
  return absl::StrCat("(", absl::StrJoin(items, ", "), items.size() == 1 ? ",)" : ")");
}

class OpWriter {
 public:
  OpWriter(const Trace& trace, int index, Modules& modules, Surroundings& around)
      : trace_(trace),
        index_(index),
        node_(trace.node(index)),
        modules_(modules),
        around_(around) {}

  OpCode Write() {
    const std::string& op = node_.name;
    if (node_.kind == Graph::Node::Kind::kPython) return OfFormula();
    if (op == "number")
      return {.code = Operand(0, *node_.operands[1].As<std::string>()), .weight = 0};
    if (op == "parameter") return Attribute(Access(modules_.WeightOf(node_)));
    if (op == "constant") return OfConstant();
    if (op == "rotations" || op == "sinusoids") return Buffer("table", CallOf(op).code);
    if (op == "reshape") return OfReshape();
    if (op == "slice") return OfSlice();
    if (op == "matmul") return OfMatMul();
    if (op == "batch_matmul")
      return {absl::StrCat(Value(0), Flag(2) ? ".mT" : "", " @ ", Value(1), Flag(3) ? ".mT" : "")};
    if (op == "gather_rows" && !MayBeNegative(Id(1)))
      return {absl::StrCat("F.embedding(", Value(1), ", ", Value(0), ")")};
    if (op == "pick" && !MayBeNegative(Id(1)))
      return {absl::StrCat(Value(0), ".gather(-1, ", Value(1), ")")};
    if (op == "attend_masked" && IsPlainCausal()) return Named(CallOf("attend"), "heads");
    if (ChangesNothing()) return {.code = Value(0), .weight = 0};
    const auto* form = std::ranges::find(kForms, op, &OpForm::op);
    if (form == std::end(kForms)) return CallOf(op);
    return Named(form->code.empty() ? CallOf(op) : ByForm(*form), form->results);
  }

 private:
  int Id(int i) const { return node_.operands[i].As<GraphOperand::Value>()->id; }
  std::string Value(int i) const { return Reference(Id(i)); }
  bool Flag(int i) const { return *node_.operands[i].As<bool>(); }
  bool Absent(int i) const { return node_.operands[i] == GraphOperand(); }
  Size Integer(int i) const { return trace_.Integers(index_, i)[0]; }
  const Graph::Node& SourceOf(int value) const {
    return trace_.node(trace_.graph().values()[value].node);
  }

  static OpCode Attribute(std::string code) {
    return {.code = std::move(code), .weight = 0, .is_attribute = true};
  }

  static OpCode Named(OpCode op, std::string_view results) {
    op.results = absl::StrSplit(results, ' ', absl::SkipEmpty());
    return op;
  }

  std::string Access(const Weight& weight) const {
    return absl::StrCat(modules_.Access(around_.module(), weight.module), ".", weight.attribute);
  }

  OpCode Buffer(std::string_view name, const std::string& code) {
    return Attribute("self." + modules_.Buffer(around_.module(), name, code));
  }

  std::string Operand(int i, std::string_view name) {
    const GraphOperand& operand = node_.operands[i];
    if (name == "a" || name == "b") name = node_.name == "multiply" ? "factor" : "number";
    if (operand.As<GraphOperand::Value>() != nullptr) return Value(i);
    if (const auto* flag = operand.As<bool>()) return *flag ? "True" : "False";
    if (const auto* real = operand.As<double>())
      return node_.name == "number" || node_.name == "admit"
                 ? Marked(name, RealLiteral(*real, true))
                 : Marked(name, *real);
    if (const auto* reals = operand.As<std::vector<double>>())
      return Marked(name, SpeedsLiteral(*reals));
    std::vector<std::string> items;
    if (const auto* values = operand.As<std::vector<GraphOperand::Value>>()) {
      for (const GraphOperand::Value value : *values) items.push_back(Reference(value.id));
      return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
    }
    if (Absent(i)) return "None";
    for (const Size& size : trace_.Integers(index_, i)) {
      items.push_back(name.ends_with("axis") || name == "axes"
                          ? absl::StrCat(size[0])
                          : around_.Integer(name == "shape" ? "size" : name, size));
    }
    return operand.As<int64_t>() != nullptr ? items[0] : TupleCode(items);
  }

  OpCode OfFormula() {
    const auto part = [&](std::string_view name) {
      int place = 0;
      return absl::SimpleAtoi(name, &place) ? Value(place) : around_.Device();
    };
    return {.code = Fill(node_.name, part), .weight = 0};
  }

  OpCode ByForm(const OpForm& form) {
    const std::vector<std::string_view> names = absl::StrSplit(form.operands, ' ');
    const auto part = [&](std::string_view name) {
      return name == "device"
                 ? around_.Device()
                 : Operand(static_cast<int>(std::ranges::find(names, name) - names.begin()), name);
    };
    return {Fill(form.code, part)};
  }

  // Operands that have the function's default are left out.
  OpCode CallOf(std::string_view name) {
    const Helper* helper = FindHelper(name);
    if (helper == nullptr)
      trace_.Refuse(index_, absl::StrCat("the op '", name, "' has no form in PyTorch"));
    OpCode op;
    std::vector<std::string> arguments;
    for (int i = 0; i < std::min(std::ssize(helper->parameters), std::ssize(node_.operands)); ++i) {
      const auto& [parameter, fallback] = helper->parameters[i];
      const std::string argument = Operand(i, parameter);
      if (Finished(argument) == fallback + "\n") continue;
      arguments.push_back(fallback.empty() ? argument : absl::StrCat(parameter, "=", argument));
      if (SoleReference(argument) >= 0)
        op.operands.emplace_back(SoleReference(argument), parameter);
    }
    op.code = absl::StrCat(name, "(", absl::StrJoin(arguments, ", "), ")");
    return op;
  }

  OpCode OfConstant() {
    Shape shape;
    for (const int64_t size : *node_.operands[1].As<std::vector<int64_t>>())
      shape = shape.Appended(size);
    return Buffer(*node_.operands[0].As<std::string>(),
                  TensorLiteral(shape, *node_.operands[2].As<std::vector<double>>()));
  }

  bool ChangesNothing() const {
    if (node_.name == "expand") return trace_.ShapeOf(Id(0)) == trace_.ShapeOf(node_.results[0]);
    if (node_.name != "add" && node_.name != "multiply") return false;
    const int neutral = node_.name == "add" ? 0 : 1;
    const GraphOperand& second = node_.operands[1];
    return second == static_cast<double>(neutral) || (second == neutral && IsFixed(Integer(1)));
  }

  bool MayBeNegative(int ids) const {
    const Graph::Node& source = SourceOf(ids);
    if (source.name == "reshape" || source.name == "expand")
      return MayBeNegative(source.operands[0].As<GraphOperand::Value>()->id);
    if (source.name == "input")
      return source.operands[0] == GraphOperand(std::string_view("targets"));
    return source.name != "top_k" && source.name != "arg_max" && source.name != "bucketize";
  }

  // The operands after q, k, v, scale and dropout are attend_masked's own.
  bool IsPlainCausal() const {
    const std::vector<GraphOperand> plain = {0.0, {}, {}, true, 0, {}, {}};
    return std::ranges::equal(std::span(node_.operands).subspan(5), plain);
  }

  OpCode OfMatMul() {
    const Graph::Node& matrix = SourceOf(Id(1));
    if (matrix.name == "parameter" && modules_.WeightOf(matrix).form == Weight::Form::kLinear) {
      const Weight& weight = modules_.WeightOf(matrix);
      return {absl::StrCat(Access(weight), "(", Value(0), ")"), {weight.attribute}};
    }
    return {absl::StrCat(Value(0), " @ ", Value(1), Absent(2) ? "" : " + " + Value(2))};
  }

  OpCode OfSlice() {
    const std::vector<Size> shape = trace_.ShapeOf(Id(0));
    const int64_t written = Integer(1)[0];
    const int64_t axis = written < 0 ? written + std::ssize(shape) : written;
    const Size begin = Integer(2);
    const Size count = Integer(3);
    for (size_t pass = 0; pass < begin.size(); ++pass) {
      if (begin[pass] < 0 || begin[pass] + count[pass] > shape[axis][pass])
        return CallOf("padded_slice");
    }
    if (count == shape[axis]) return {.code = Value(0), .weight = 0};
    if (IsFixed(count) || begin != Size(begin.size(), 0)) {
      return {absl::StrCat(Value(0), ".narrow(", written, ", ", around_.Integer("place", begin),
                           ", ", around_.Integer("count", count), ")")};
    }
    return {absl::StrCat(Value(0), "[", absl::StrJoin(std::vector<std::string>(axis, ":, "), ""),
                         ":", around_.Integer("count", count), "]")};
  }

  // One size that varies is left to PyTorch, as -1.
  std::string Sizes(std::span<const Size> sizes) {
    auto free = std::ranges::find_if(
        sizes, [&](const Size& size) { return !IsFixed(size) && !around_.HasName(size); });
    if (std::ranges::count_if(sizes, std::not_fn(IsFixed)) == 1)
      free = std::ranges::find_if_not(sizes, IsFixed);
    std::vector<std::string> items;
    for (auto size = sizes.begin(); size != sizes.end(); ++size)
      items.push_back(size == free ? "-1" : around_.Integer("size", *size));
    return TupleCode(items);
  }

  OpCode OfReshape() {
    const std::vector<Size> from = trace_.ShapeOf(Id(0));
    const std::vector<Size> to = trace_.ShapeOf(node_.results[0]);
    if (from == to) return {.code = Value(0), .weight = 0};
    const int64_t first = std::ranges::mismatch(from, to).in1 - from.begin();
    int64_t last = 0;  // axes at the end that stay
    while (first + last < std::min(std::ssize(from), std::ssize(to)) &&
           from.rbegin()[last] == to.rbegin()[last])
      ++last;
    const int64_t old_axes = std::ssize(from) - first - last;
    const int64_t new_axes = std::ssize(to) - first - last;
    const int64_t axis = last == 0 ? -std::max<int64_t>(1, old_axes) : first;
    std::string method;
    if (old_axes + new_axes == 1) {
      method = absl::StrCat(old_axes == 0 ? "unsqueeze(" : "squeeze(", axis, ")");
    } else if (old_axes == 1 && new_axes > 1) {
      method = absl::StrCat("unflatten(", axis, ", ", Sizes(std::span(to).subspan(first, new_axes)),
                            ")");
    } else if (old_axes > 1 && new_axes == 1) {
      method = absl::StrCat("flatten(", axis,
                            last == 0 ? "" : absl::StrCat(", ", first + old_axes - 1), ")");
    } else {
      method = "reshape" + (to.empty() ? "(())" : Sizes(to));
    }
    return {absl::StrCat(Value(0), ".", method)};
  }

  const Trace& trace_;
  int index_;
  const Graph::Node& node_;
  Modules& modules_;
  Surroundings& around_;
};

}  // namespace

OpCode CodeOfOp(const Trace& trace, int node, Modules& modules, Surroundings& around) {
  return OpWriter(trace, node, modules, around).Write();
}

std::string TensorLiteral(const Shape& shape, std::span<const double> values) {
  std::vector<double> kept(values.begin(), values.end());
  Shape own = shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t inner = own.SizeOf(axis + 1, own.rank());
    std::vector<double> firsts;
    bool repeats = true;
    for (int64_t i = 0; i < std::ssize(kept); ++i) {
      const int64_t place = i / inner % own[axis];
      if (place == 0) firsts.push_back(kept[i]);
      repeats = repeats && kept[i] == kept[i - place * inner];
    }
    if (!repeats) continue;
    kept = std::move(firsts);
    own = own.With(axis, 1);
  }
  const auto sizes = [](const Shape& of) {
    std::vector<std::string> items;
    items.reserve(of.rank());
    for (int axis = 0; axis < of.rank(); ++axis) items.push_back(Marked("size", of[axis]));
    return of.rank() == 0 ? "()" : absl::StrJoin(items, ", ");
  };
  return absl::StrCat("torch.tensor(", Marked("values", ListLiteral(kept, false)), ")",
                      own.rank() == 1 ? "" : absl::StrCat(".view(", sizes(own), ")"),
                      own == shape ? "" : absl::StrCat(".expand(", sizes(shape), ").clone()"));
}

}  // namespace ablate::graph
