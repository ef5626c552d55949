// One softmax over the embedding's logits. Training adds z_loss · log-sum-exp², as T5's does, which
// keeps the logits near log-probabilities. A soft cap c turns a logit s into c · tanh(s / c).

#include "harness/model/component.h"

namespace ablate {
namespace {

class SoftmaxOutput final : public Output {
 public:
  SoftmaxOutput(const Site& site, const Options& options)
      : embedding_(*site.embedding()),
        z_loss_(options.Real("z_loss")),
        soft_cap_(options.Real("soft_cap")) {}

  Tensor Scores(const Tensor& h) const override {
    if (soft_cap_ == 0) return embedding_.CallLogits(h);
    return Apply(Function::kTanh, embedding_.CallLogits(h) * (1 / soft_cap_)) * soft_cap_;
  }

  Losses Loss(const Tensor& h, const Indices& targets) const override {
    return CrossEntropy(Scores(h), targets, z_loss_);
  }

 private:
  const Embedding& embedding_;
  double z_loss_, soft_cap_;
};

const bool kRegistered = Register<SoftmaxOutput>(
    {.name = "softmax",
     .summary = "One softmax over the vocabulary.",
     .options = {
         {"z_loss", OptionType::kReal, "1e-4", "The weight of log-sum-exp² in training.", 0},
         {"soft_cap", OptionType::kReal, "0", "If above 0, logits are bent to stay within ± this.",
          0},
     }});

}  // namespace
}  // namespace ablate
