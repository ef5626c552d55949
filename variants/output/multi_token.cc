// Multi-token prediction with one head (modded-nanogpt 2025). Each position's distribution is
// trained on the next n tokens, with weights 1, 1/2, 1/4 and so on, which sum to more than 1.
// Training has n equal parts, and in each but the last the farthest weight that is left falls to 0.

#include <cmath>

#include "harness/model/component.h"
#include "harness/ops/lazy.h"

namespace ablate {
namespace {

class MultiToken final : public Output {
 public:
  MultiToken(const Site& site, const Options& options)
      : embedding_(*site.embedding()),
        tokens_(options.Int("tokens")),
        z_loss_(options.Real("z_loss")) {
    if (!site.causal()) site.NotApplicable("only a decoder has next tokens");
  }

  Tensor Scores(const Tensor& h) const override { return embedding_.CallLogits(h); }

  int64_t TargetsAhead() const override { return tokens_ - 1; }

  Losses LossAhead(const Tensor& h, const Indices& targets, double progress) const override {
    const Tensor scores = Scores(h);
    const Tensor picked = Pick(scores, targets);
    const Tensor log_total = LogSumExp(scores);
    const Tensor losses = log_total - picked;
    const Tensor task = Slice(losses, 1, 0, 1);
    return {task, log_total * log_total * z_loss_,
            Sum(losses * Weights(targets, progress), 1) - task};
  }

 private:
  Tensor Weights(const Indices& targets, double progress) const {
    const Lazy parts_left = static_cast<double>(tokens_) * (1 - TrainingProgress(progress));
    Tensor shares = Full({1}, 1);
    for (int64_t i = 1; i < tokens_; ++i) {
      const Lazy left = parts_left - static_cast<double>(i);
      const Lazy weight = std::exp2(-i) * Where(left < 0, 0, Where(1 < left, 1, left));
      shares = Concat(shares, weight.Evaluate().Reshaped({1}), 0);
    }
    return ToFloats(targets >= 0) * shares;
  }

  const Embedding& embedding_;
  int64_t tokens_;
  double z_loss_;
};

const bool kRegistered =
    Register<MultiToken>({.name = "multi_token",
                          .summary = "One softmax, trained at first on later tokens too.",
                          .options = {{"tokens", OptionType::kInt, "3",
                                       "The tokens that each position predicts at first.", 2, 16},
                                      {"z_loss", OptionType::kReal, "1e-4",
                                       "The weight of log-sum-exp² in training.", 0}}});

}  // namespace
}  // namespace ablate
