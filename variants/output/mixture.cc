// Mixture of softmaxes (Yang et al. 2018): p = Σ_c π_c · softmax(logits(g · tanh(h W_c))), with
// π = softmax(h M). The log of a mixture is not limited in rank by the width, as logits are.
// With a gain g of 1, tanh keeps the logits too small for a short run. Narang et al.'s table has
// deviation 1, not 1/√width, which is a gain of √width here.

#include <algorithm>

#include "harness/model/component.h"

namespace ablate {
namespace {

class Mixture final : public Output {
 public:
  Mixture(const Site& site, const Options& options)
      : embedding_(*site.embedding()),
        count_(options.Int("softmaxes")),
        gain_(options.Real("gain")),
        prior_(site / "prior", site.dims.width, count_),
        contexts_(site / "contexts", site.dims.width, count_ * site.dims.width) {}

  // The floor keeps the logarithm finite. It alters only probabilities below e⁻⁶⁰.
  Tensor Scores(const Tensor& h) const override {
    constexpr double kFloor = 1e-34;
    const Tensor prior = Softmax(prior_(h)).Reshaped({h.dim(0), count_, 1});
    const Tensor p = Sum(Softmax(Logits(h)) * prior, 1);
    return Apply(Function::kLog, p.Reshaped({h.dim(0), p.dim(2)}) + kFloor);
  }

  // Only the target's probabilities are mixed.
  Losses Loss(const Tensor& h, const Indices& targets) const override {
    const Indices repeated = Expand(targets.Reshaped({h.dim(0), 1, 1}), {h.dim(0), count_, 1});
    const Tensor each = CrossEntropy(Logits(h), repeated).task.Reshaped({h.dim(0), count_});
    const Tensor prior = prior_(h);
    return {LogSumExp(prior) - LogSumExp(prior - each)};
  }

 private:
  // [count, softmaxes, vocabulary]
  Tensor Logits(const Tensor& h) const {
    return embedding_.CallLogits(SplitHeads(Apply(Function::kTanh, contexts_(h)) * gain_, count_));
  }

  const Embedding& embedding_;
  int64_t count_;
  double gain_;
  Linear prior_, contexts_;
};

const bool kRegistered = Register<Mixture>(
    {.name = "mixture",
     .summary = "A weighted mean of several softmaxes.",
     .options = {
         {"softmaxes", OptionType::kInt, "4", "The number that are mixed.", 2, 1024},
         {"gain", OptionType::kReal, "2", "Multiplies the logits, which tanh bounds.", 0, 1024}}});

}  // namespace
}  // namespace ablate
