// Attention residuals (Kimi Team 2026). The streams y_i are the stack's input and each sublayer's
// result so far. What comes next, sublayer or final norm, reads Σ p_i y_i with
// p = softmax(w · RMSNorm(y_i)), and has its own w, which starts at 0 and so stands for the gain
// too.

#include <vector>

#include "harness/model/component.h"
#include "harness/ops/weighted_sum.h"

namespace ablate {
namespace {

class AttentionResidual final : public Residual {
 public:
  AttentionResidual(const Site& site, const Options&)
      : norm_(site.Make<Norm>("norm")),
        query_(site.Declare("query", {site.dims.width}, Init::Constant(0))),
        dropout_(site) {
    site.LacksMupForm("the attention residual");
  }

  // Each stream is followed by its norm, which every later sublayer reads.
  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    if (context.streams.empty()) Append(x, context);
    Append(dropout_(branch(norm_(x)), context), context);
    const Tensor query = Tensor(query_).Reshaped({x.dim(-1), 1});
    std::vector<Tensor> results;
    Tensor scores;
    for (size_t i = 0; i < context.streams.size(); i += 2) {
      results.push_back(context.streams[i]);
      scores = Concat(scores, MatMul(context.streams[i + 1], query), -1);
    }
    return WeightedSum(results, Softmax(scores));
  }

 private:
  static void Append(const Tensor& y, Context& context) {
    context.streams.insert(context.streams.end(), {y, RmsNormalize(y, {}, 1e-6)});
  }

  Part<Norm> norm_;
  Parameter query_;
  Dropout dropout_;
};

const bool kRegistered = Register<AttentionResidual>(
    {.name = "attention",
     .summary = "Each sublayer reads a softmax mixture of all earlier results."});

}  // namespace
}  // namespace ablate
