// The kind `formula` in each slot that has it; docs/formulas.md is the manual.

#include <memory>
#include <utility>

#include "harness/ops/restride.h"
#include "variants/formula/instance.h"
#include "variants/position/effect.h"

namespace ablate::formula {
namespace {

// A norm or an activation. Its formula always sees three axes, whatever its caller has.
template <typename Interface>
class OfOneTensor final : public Interface {
 public:
  OfOneTensor(const Site& site, const Options& options)
      : forward_(Sized(site), options, "forward") {}

  Tensor Forward(const Tensor& x) const override {
    if (x.shape().rank() == 3) return forward_({x}, {});
    const int64_t rows = x.shape().rank() > 3 ? x.dim(0) : 1;
    return forward_({x.Reshaped({rows, x.shape().rows() / rows, x.dim(-1)})}, {})
        .Reshaped(x.shape());
  }

  bool DecodesStepwise() const override { return forward_.decodes_stepwise(); }

 private:
  static Site Sized(Site site) {
    if (Interface::kSlot == Slot::kActivation) site.dims.ffn_width = site.dims.width;
    return site;
  }

  Instance forward_;
};

// A mixer or a feed-forward.
template <typename Interface>
class OfSequence final : public Interface {
 public:
  OfSequence(const Site& site, const Options& options) : forward_(site, options, "forward") {}

  Tensor Forward(const Tensor& x, Context& context) const override {
    return forward_({x}, {&context, &context});
  }

  bool DecodesStepwise() const override { return forward_.decodes_stepwise(); }

 private:
  Instance forward_;
};

class FormulaResidual final : public Residual {
 public:
  FormulaResidual(const Site& site, const Options& options) : forward_(site, options, "forward") {}

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    return forward_({x}, {&context, &context, &branch});
  }

  bool DecodesStepwise() const override { return forward_.decodes_stepwise(); }

 private:
  Instance forward_;
};

// Each layer has its own parameters. `Base` says whether it does more than rotate.
template <typename Base>
class InAttention final : public Base {
 public:
  InAttention(const Site& layer, const Options& options)
      : heads_(layer.dims.heads),
        rotate_(layer / "position", options, "rotate", &parameters_),
        bias_(layer / "position", options, "bias", &parameters_) {}

  Tensor Rotate(const Tensor& x, const Context& context) const override {
    return rotate_ ? rotate_({x}, {&context}) : x;
  }

  Tensor OffsetBias(int64_t queries, int64_t keys, const Context& context) const override {
    if (!bias_) return {};
    return Expand(bias_.Run({}, {1, queries, keys}, {&context}), {heads_, queries + keys - 1});
  }

 private:
  int64_t heads_;
  Parameters parameters_;
  Instance rotate_, bias_;
};

class FormulaPosition final : public Position {
 public:
  FormulaPosition(const Site& site, const Options& options)
      : options_(options), forward_(site, options, "forward") {
    const auto& definition = options.Compiled<Definition>();
    for (const auto& [key, code] : definition.formulas) {
      decodes_stepwise_ = Try(site, definition, code).decodes_stepwise && decodes_stepwise_;
    }
  }

  Tensor Forward(const Tensor& x, const Context& context) const override {
    return forward_ ? forward_({x}, {&context}) : x;
  }

  std::shared_ptr<const AttentionPosition> ForAttention(const Site& layer) override {
    if (options_.Has("bias"))
      return std::make_shared<InAttention<AttentionPosition>>(layer, options_);
    if (options_.Has("rotate"))
      return std::make_shared<InAttention<RotatingPosition>>(layer, options_);
    return Position::ForAttention(layer);
  }

  bool DecodesStepwise() const override { return decodes_stepwise_; }

 private:
  Options options_;
  Instance forward_;
  bool decodes_stepwise_ = true;
};

class FormulaHook final : public AttentionHook {
 public:
  FormulaHook(const Site& site, const Options& options)
      : queries_(site, options, "queries", &parameters_),
        keys_(site, options, "keys", &parameters_),
        values_(site, options, "values", &parameters_),
        scores_(site, options, "scores", &parameters_),
        output_(site, options, "output", &parameters_) {}

  Tensor Queries(const AttentionInputs& in, Context& context) const override {
    return queries_ ? queries_({in.x, in.q, in.k, in.v}, {&context, &context}) : in.q;
  }

  Tensor Keys(const AttentionInputs& in, Context& context) const override {
    return keys_ ? keys_({in.x, in.q, in.k, in.v}, {&context, &context}) : in.k;
  }

  Tensor Values(const AttentionInputs& in, Context& context) const override {
    return values_ ? values_({in.x, in.q, in.k, in.v}, {&context, &context}) : in.v;
  }

  OnScores on_scores() const override { return scores_ ? OnScores::kChanges : OnScores::kNothing; }

  Tensor Scores(const Tensor& scores, const AttentionInputs& in, Context& context) const override {
    return scores_.Run({in.x, in.q, in.k, in.v, scores},
                       {scores.dim(0), scores.dim(2), scores.dim(3)}, {&context, &context});
  }

  Tensor Output(const Tensor& output, const AttentionInputs& in, Context& context) const override {
    return output_ ? output_({in.x, in.q, in.k, in.v, output}, {&context, &context}) : output;
  }

  bool DecodesStepwise() const override {
    return queries_.decodes_stepwise() && keys_.decodes_stepwise() && values_.decodes_stepwise() &&
           scores_.decodes_stepwise() && output_.decodes_stepwise();
  }

 private:
  Parameters parameters_;
  Instance queries_, keys_, values_, scores_, output_;
};

template <typename... Components>
bool RegisterAll() {
  return (Register<Components>(FormulaKind(Components::kSlot)) && ...);
}

const bool kRegistered =
    RegisterAll<OfOneTensor<Activation>, OfOneTensor<Norm>, OfSequence<FeedForward>,
                OfSequence<Mixer>, FormulaResidual, FormulaPosition, FormulaHook>();

}  // namespace
}  // namespace ablate::formula
