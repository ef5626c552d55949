#include "variants/formula/trial.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/model/component.h"
#include "harness/ops/convolution.h"
#include "harness/ops/restride.h"
#include "harness/tensor/arena.h"

namespace ablate::formula {
namespace {

// Small, and unlike any size of a model, so that an error's shapes are easy to read.
constexpr int64_t kBatch = 3;
constexpr int64_t kLength = 7;
constexpr int64_t kMaxMinLength = 64;

struct ShapeOnlyPass {
  Arena arena{/*shape_only=*/true};
  Pass pass{arena, {}};
};

[[noreturn]] void Refuse(const absl::Status& error) {
  throw ShapeError(std::string(error.message()));
}

// Notes what a formula asks for, and checks the shapes that it passes.
class TrialHost final : public Host {
 public:
  explicit TrialHost(const Numbers& numbers, const Lengths& lengths = {})
      : numbers_(numbers), lengths_(lengths) {}

  Value Lookup(std::string_view name) override {
    if (const auto found = values.find(name); found != values.end()) return found->second;
    return NumberNamed(name, numbers_);
  }

  Tensor Norm(int, const Tensor& x) override {
    needs.norm_widths.push_back(x.dim(-1));
    return x;
  }

  Tensor Activation(int, const Tensor& x) override {
    needs.activation_widths.push_back(x.dim(-1));
    return x;
  }

  Tensor Branch(const Tensor& x) override {
    const Shape wanted = ShapeFor("btw", lengths_, numbers_);
    CHECK_SHAPES(x.shape() == wanted, "branch: it takes ", wanted, ", not ", x.shape());
    calls_branch = true;
    return x;
  }

  Tensor Dropout(int, const Tensor& x, std::optional<double>) override {
    CHECK_SHAPES(x.shape().rank() >= 2 && x.dim(0) == lengths_.batch,
                 "dropout: it takes [batch, ...], not ", x.shape());
    ++needs.dropouts;
    return x;
  }

  Tensor Shift(const Tensor& x, int64_t) override { return Sequence("shift", x); }

  Tensor Convolve(const Tensor& x, const Tensor& weights) override {
    return ablate::Convolve(Sequence("causal_conv", x), weights, 0, x.dim(1));
  }

  Tensor Attention(int, const Tensor& q, const Tensor& k, const Tensor& v,
                   const AttentionCall& call) override {
    const bool causal = numbers_.at("causal") != 0;
    CHECK_SHAPES(call.causal.value_or(causal) == causal, "attention in ",
                 causal ? "a decoder is" : "an encoder is not",
                 " causal; is_causal=causal serves both");
    for (const Tensor* x : {&q, &k, &v}) {
      CHECK_SHAPES(Sequence("attention", *x).shape().rank() == 4, "attention of q ", q.shape(),
                   ", k ", k.shape(), " and v ", v.shape());
    }
    needs.attentions.push_back({q.dim(2), k.dim(2), q.dim(3), call.window, call.scale});
    return Attend(q, k, v, {.key_lengths = Indices::Empty({lengths_.batch})}, {});
  }

  std::map<std::string_view, Value> values;
  Needs needs;
  bool calls_branch = false;

 private:
  Tensor Sequence(std::string_view function, const Tensor& x) const {
    CHECK_SHAPES(x.shape().rank() >= 2 && x.dim(0) == lengths_.batch && x.dim(1) == lengths_.length,
                 function, ": it takes [batch, length, ...], not ", x.shape());
    return x;
  }

  const Numbers& numbers_;
  Lengths lengths_;
};

Needs TryOnce(const Definition& definition, const PointFormula& code, const Numbers& numbers,
              const Lengths& lengths, LengthWatch* watch) {
  const auto& [point, formula] = code;
  const ShapeOnlyPass pass;
  TrialHost host(numbers, lengths);
  host.values["batch"] = Value::Whole(lengths.batch);
  host.values["length"] = Value::Whole(lengths.length);
  host.values["length"].from_length = true;
  for (const Input& input : point->inputs)
    host.values[input.name] = Tensor::Empty(ShapeFor(input.axes, lengths, numbers));
  for (const ParameterDefinition& parameter : definition.parameters) {
    host.values[parameter.written.key] = Tensor::Empty(ShapeOfParameter(parameter, numbers));
  }
  const Value result = formula.Run(host, {kMaxTensorSize * lengths.batch, watch});
  try {
    const Shape wanted = ShapeFor(point->result, lengths, numbers);
    const bool broadcasts = !point->result.starts_with('b');
    CHECK_SHAPES(result.IsTensor() && (broadcasts || result.As<Lazy>()->shape() == wanted),
                 "the result must be a tensor ", wanted, ", but is ", result.Describe());
    Expand(result.As<Lazy>()->Evaluate(), wanted);
    CHECK_SHAPES(host.calls_branch || point->slot != Slot::kResidual,
                 "a residual must call branch");
  } catch (const ShapeError& error) {
    Refuse(formula.ResultError(error.what()));
  }
  return host.needs;
}

// Whether no position needs another, except through the host.
bool IsLocal(const Definition& definition, const PointFormula& code, const Numbers& numbers) {
  constexpr int64_t kKeys = 1013;  // more than the queries, as in decoding
  LengthWatch watch;
  try {
    TryOnce(definition, code, numbers,
            {kBatch, LengthWatch::kLength, code.point->key == "bias" ? 1 : kKeys}, &watch);
  } catch (const ShapeError&) {
    return false;
  }
  return !watch.mixes_positions;
}

// A shorter row will be padded to it, which needs a result by position.
int64_t MinLength(const Site& site, const Definition& definition, const PointFormula& code,
                  const Numbers& numbers) {
  if (!code.point->result.starts_with("bt")) return 1;
  for (int64_t length = 1; length <= std::min(kMaxMinLength, site.task().max_length); ++length) {
    try {
      TryOnce(definition, code, numbers, {kBatch, length}, nullptr);
    } catch (const EmptySlice&) {
      continue;
    } catch (const ShapeError&) {
      return length;  // Try tells of it
    }
    return length;
  }
  return 1;
}

}  // namespace

Numbers NumbersAt(const Site& site, const Definition& definition) {
  const int64_t layers = site.config().layers;
  const auto [width, heads, head_width, ffn_width] = site.dims;
  const std::array<int64_t, kSizeNames.size()> sizes = {width,
                                                        ffn_width,
                                                        heads,
                                                        site.key_heads > 0 ? site.key_heads : heads,
                                                        head_width,
                                                        layers,
                                                        site.layer() < 0 ? layers : site.layer(),
                                                        site.task().max_length,
                                                        site.causal() ? 1 : 0};
  Numbers numbers = definition.constants;
  for (size_t i = 0; i < sizes.size(); ++i) numbers.emplace(kSizeNames[i], sizes[i]);
  return numbers;
}

Value NumberNamed(std::string_view name, const Numbers& numbers) {
  const double number = numbers.find(name)->second;
  if (name == "causal") return Value::Truth(number != 0);
  return std::ranges::count(kSizeNames, name) > 0 ? Value::Whole(static_cast<int64_t>(number))
                                                  : number;
}

Shape ShapeFor(std::string_view axes, const Lengths& lengths, const Numbers& numbers) {
  const auto size = [&](const char* name) { return static_cast<int64_t>(numbers.at(name)); };
  const std::array<int64_t, 9> sizes = {lengths.batch,
                                        lengths.length,
                                        lengths.keys,
                                        lengths.length + lengths.keys - 1,
                                        size("width"),
                                        size("heads"),
                                        size("kv_heads"),
                                        size("head_width"),
                                        1};
  Shape shape;
  for (const char axis : axes)
    shape = shape.Appended(sizes[std::string_view("btsowhgd1").find(axis)]);
  return shape;
}

Shape ShapeOfParameter(const ParameterDefinition& parameter, const Numbers& numbers) {
  const ShapeOnlyPass pass;
  TrialHost host(numbers);
  Shape shape;
  for (const Formula& axis : parameter.shape) {
    const Value value = axis.Run(host);
    const double size = value.IsNumber() ? value.As<Lazy>()->number().value_or(0) : 0;
    if (!(size >= 1) || size != std::floor(size)) {
      Refuse(axis.ResultError(absl::StrCat("a size must be a whole number above 0, but is ",
                                           value.Describe(), size > 0 ? "; // rounds down" : "")));
    }
    if (shape.rank() == Shape::kMaxRank ||
        size * static_cast<double>(shape.size()) > kMaxTensorSize) {
      Refuse(axis.ResultError(absl::StrCat("a parameter may have at most ", Shape::kMaxRank,
                                           " axes and ", kMaxTensorSize, " numbers")));
    }
    shape = shape.Appended(static_cast<int64_t>(size));
  }
  return shape.rank() == 0 ? Shape{1} : shape;
}

Init InitFrom(const Formula& init, const Numbers& numbers) {
  const ShapeOnlyPass pass;
  TrialHost host(numbers);
  host.values = {{"zeros", 0.0}, {"ones", 1.0}};
  const Value value = init.Run(host);
  const auto number = [&](const Value& of) {
    const double found = of.IsNumber() ? of.As<Lazy>()->number().value_or(0) : NAN;
    if (std::isfinite(found)) return found;
    Refuse(init.ResultError(
        "an init is a finite number, normal(mean, std) or uniform(low, high), but this is " +
        of.Describe()));
  };
  const Tuple* drawn = value.As<Tuple>();
  if (drawn == nullptr || drawn->items.size() != 3 ||
      drawn->items[0].As<std::string_view>() == nullptr) {
    return Init::Constant(number(value));
  }
  const bool normal = *drawn->items[0].As<std::string_view>() == "normal";
  const double centre = number(drawn->items[1]);
  const double spread = number(drawn->items[2]);
  if (centre == 0) return normal ? Init::Normal(spread) : Init::Uniform(spread);
  const auto draw = [=](int64_t, Random& random) {
    return centre + spread * (normal ? random.Normal() : 2 * random.Uniform() - 1);
  };
  return Init::Custom(draw, absl::StrCat("torch.empty({shape}).", normal ? "normal_(" : "uniform_(",
                                         normal ? centre : centre - spread, ", ",
                                         normal ? spread : centre + spread, ")"));
}

Findings Try(const Site& site, const Definition& definition, const PointFormula& code) {
  const Numbers numbers = NumbersAt(site, definition);
  for (const ParameterDefinition& parameter : definition.parameters)
    ShapeOfParameter(parameter, numbers);
  const int64_t longest = site.task().max_length;
  Findings findings = {.min_length = MinLength(site, definition, code, numbers)};
  const int64_t shortest = findings.min_length;
  bool first = true;
  for (const Lengths& lengths : {Lengths{kBatch, std::clamp(kLength, shortest, longest)},
                                 {kBatch, longest},
                                 {1, shortest},
                                 {kBatch, std::min(shortest + 1, longest)}}) {
    try {
      const Needs needs = TryOnce(definition, code, numbers, lengths, nullptr);
      if (std::exchange(first, false)) findings.needs = needs;
      if (needs != findings.needs) {
        Refuse(
            code.formula.ResultError("the sizes of its norms, activations and attention must not "
                                     "follow from the batch or the length"));
      }
    } catch (const ShapeError& error) {
      std::string message = error.what();
      message.insert(std::min(message.find('\n'), message.size()),
                     absl::StrCat(", with batch ", lengths.batch, " and length ", lengths.length));
      throw ShapeError(message);
    }
  }
  findings.decodes_stepwise = IsLocal(definition, code, numbers);
  return findings;
}

}  // namespace ablate::formula
