// One softmax over the embedding's logits. Training adds z_loss · log-sum-exp², as T5's does, which
// keeps the logits near log-probabilities.

#include "harness/model/component.h"

namespace ablate {
namespace {

class SoftmaxOutput final : public Output {
 public:
  SoftmaxOutput(const Site& site, const Options& options)
      : embedding_(*site.embedding()), z_loss_(options.Real("z_loss")) {}

  Tensor Scores(const Tensor& h) const override { return embedding_.Logits(h); }

  Losses Loss(const Tensor& h, const Indices& targets) const override {
    return CrossEntropy(Scores(h), targets, z_loss_);
  }

 private:
  const Embedding& embedding_;
  double z_loss_;
};

const bool kRegistered = Register<SoftmaxOutput>(
    {.name = "softmax",
     .summary = "One softmax over the vocabulary.",
     .options = {
         {"z_loss", OptionType::kReal, "1e-4", "The weight of log-sum-exp² in training.", 0},
     }});

}  // namespace
}  // namespace ablate
