#include "variants/formula/instance.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "harness/formula/python.h"
#include "harness/ops/restride.h"
#include "harness/tensor/graph.h"
#include "variants/mixer/depthwise.h"
#include "variants/position/effect.h"

namespace ablate::formula {
namespace {

// "norm", "norm_2" and so on: the first has the baseline's name.
std::string NameOfUse(std::string_view name, size_t use) {
  return use == 0 ? std::string(name)
                  : absl::StrCat(name, name.empty() ? "attention_" : "_", use + 1);
}

// An input that follows from the lengths alone.
Tensor Derived(const Input& input, const Shape& shape, const Lengths& lengths,
               const Context& context) {
  if (input.name == "mask") return LengthMask(context.lengths, context.offset, lengths.length);
  if (input.axes == "o")
    return ToFloats(Arange(shape[0], 1 - context.offset - lengths.length) * -1);
  if (input.axes == "h1") return ToFloats(Arange(shape[0]).Reshaped(shape));
  Tensor positions = ToFloats(Arange(lengths.length, context.offset));
  if (input.axes == "t") return positions;
  return positions.Reshaped({lengths.length, 1}) - ToFloats(Arange(lengths.keys));
}

}  // namespace

class Instance::LiveHost final : public Host {
 public:
  LiveHost(const Instance& instance, const std::vector<Tensor>& inputs, const Lengths& lengths,
           const Caller& caller)
      : instance_(instance), inputs_(inputs), lengths_(lengths), caller_(caller) {}

  // Once for each name, so that a fused op sees one input.
  Value Lookup(std::string_view name) override {
    const auto [known, is_new] = values_.try_emplace(name);
    if (is_new) known->second = Find(name);
    return known->second;
  }

  Tensor Norm(int use, const Tensor& x) override { return instance_.norms_[use](x); }
  Tensor Activation(int use, const Tensor& x) override { return instance_.activations_[use](x); }
  Tensor Branch(const Tensor& x) override {
    return instance_.branch_dropout_((*caller_.branch)(x), context());
  }

  Tensor Dropout(int use, const Tensor& x, std::optional<double> rate) override {
    const ablate::Dropout& dropout = instance_.dropouts_[use];
    return rate ? DropIf(context().training, x, *rate, dropout.noise(context()))
                : dropout(x, context());
  }

  Tensor Shift(const Tensor& x, int64_t places) override {
    if (places == 0) return x;
    if (places > 0) return Delay(x, places, context());
    const Tensor rows = x.Reshaped({x.dim(0), x.dim(1), x.size() / x.dim(0) / x.dim(1)});
    return Slice(rows * context().Mask(x), 1, -places, x.dim(1)).Reshaped(x.shape());
  }

  Tensor Convolve(const Tensor& x, const Tensor& weights) override {
    return ConvolveDepthwise(x, weights, /*causal=*/true, context());
  }

  Tensor Attention(int use, const Tensor& q, const Tensor& k, const Tensor& v,
                   const AttentionCall&) override {
    const auto& [core, hooks] = instance_.attentions_[use];
    const AttentionInputs in = hooks.Inputs({inputs_[0], q, k, v}, context());
    return hooks.Output(core(in.q, in.k, in.v, context(), hooks.Scores(in, context())), in,
                        context());
  }

 private:
  Context& context() const { return *caller_.context; }

  Value Find(std::string_view name) const {
    const std::vector<Input>& inputs = instance_.code_->point->inputs;
    if (const auto input = std::ranges::find(inputs, name, &Input::name); input != inputs.end()) {
      if (input - inputs.begin() < std::ssize(inputs_)) return inputs_[input - inputs.begin()];
      const Tensor derived = Derived(*input, ShapeFor(input->axes, lengths_, instance_.numbers_),
                                     lengths_, *caller_.view);
      if (IsRecording()) Graph::Current()->Name(derived.node(), name);
      return derived;
    }
    if (name == "batch") return RecordedNumber(name, Value::Whole(lengths_.batch));
    if (name == "length") return RecordedNumber(name, Value::Whole(lengths_.length));
    const auto parameter = instance_.parameters_.find(name);
    if (parameter != instance_.parameters_.end()) return parameter->second.AsWritten();
    return RecordedNumber(name, NumberNamed(name, instance_.numbers_));
  }

  const Instance& instance_;
  const std::vector<Tensor>& inputs_;
  Lengths lengths_;
  Caller caller_;
  std::map<std::string_view, Value> values_;
};

Instance::Instance(const Site& site, const Options& options, std::string_view key,
                   Parameters* parameters)
    : branch_dropout_(site) {
  const auto& definition = options.Compiled<Definition>();
  const auto found = definition.formulas.find(key);
  if (found == definition.formulas.end()) return;
  code_ = std::make_shared<PointFormula>(found->second);
  numbers_ = NumbersAt(site, definition);
  const Findings findings = Try(site, definition, *code_);
  min_length_ = findings.min_length;
  decodes_stepwise_ = findings.decodes_stepwise;
  DeclareParameters(site, definition, *code_, parameters != nullptr ? *parameters : parameters_);
  if (parameters != nullptr) parameters_ = *parameters;
  if (code_->point->slot == Slot::kMixer && findings.needs.attentions.empty()) {
    RefuseIdlePositions(site, "this formula reaches only by calling attention(q, k, v)");
  }
  MakeParts(key == "forward" ? site : site / key, findings.needs);
}

void Instance::MakeParts(const Site& site, const Needs& needs) {
  for (const int64_t width : needs.norm_widths) {
    norms_.push_back(site.WithWidth(width).Make<Norm>(NameOfUse("norm", norms_.size())));
  }
  for (const int64_t width : needs.activation_widths) {
    activations_.push_back(
        site.WithWidth(width).Make<Activation>(NameOfUse("activation", activations_.size())));
  }
  for (const auto& [heads, key_heads, head_width, window, scale] : needs.attentions) {
    const Site own = (site / NameOfUse("", attentions_.size()))
                         .WithDims({site.dims.width, heads, head_width, site.dims.ffn_width});
    attentions_.push_back(
        {AttentionCore(own, {.scale = scale, .window = window}), AttentionHooks(own, key_heads)});
  }
  for (int use = 0; use < needs.dropouts; ++use) {
    const bool as_baseline = use == 0 && code_->point->slot == Slot::kFeedForward;
    dropouts_.emplace_back(as_baseline ? site : site / NameOfUse("dropout", use));
  }
}

// A row too short for the formula's slices has its last position repeated, as padding.
Tensor Instance::operator()(std::vector<Tensor> inputs, const Caller& caller) const {
  const int64_t length = inputs[0].dim(1);
  if (min_length_ == 1) return Run(inputs, {inputs[0].dim(0), length}, caller);
  for (Tensor& x : inputs) x = Lengthen(x, min_length_);
  return Slice(Run(inputs, {inputs[0].dim(0), inputs[0].dim(1)}, caller), 1, 0, length);
}

Tensor Instance::Run(const std::vector<Tensor>& inputs, const Lengths& lengths,
                     const Caller& caller) const {
  LiveHost host(*this, inputs, lengths, caller);
  return code_->formula.Run(host).As<Lazy>()->Evaluate();
}

}  // namespace ablate::formula
