// nGPT's logits (Loshchilov et al. 2024): each token's has a trained scale that starts at 1. It is
// stored divided by √width, which speeds its learning.

#include <cmath>

#include "harness/model/component.h"

namespace ablate {
namespace {

class ScaledLogits final : public Output {
 public:
  ScaledLogits(const Site& site, const Options&)
      : embedding_(*site.embedding()),
        factor_(site.TableScale()),
        scales_(site.Declare("scales", {site.task().vocabulary}, Init::Constant(1 / factor_))) {}

  Tensor Scores(const Tensor& h) const override {
    return embedding_.CallLogits(h) * (scales_ * factor_);
  }

 private:
  const Embedding& embedding_;
  double factor_;
  Parameter scales_;
};

const bool kRegistered = Register<ScaledLogits>(
    {.name = "scaled", .summary = "One softmax, with a trained scale on each token's logit."});

}  // namespace
}  // namespace ablate
