// x + norm(branch(x)) (Liu et al. 2022; OLMo Team 2024).

#include "harness/model/component.h"

namespace ablate {
namespace {

class OutputNorm final : public Residual {
 public:
  OutputNorm(const Site& site, const Options&) : norm_(site.Make<Norm>("norm")), dropout_(site) {}

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    return x + dropout_(norm_(branch(x)), context);
  }

 private:
  Part<Norm> norm_;
  Dropout dropout_;
};

const bool kRegistered = Register<OutputNorm>(
    {.name = "output_norm", .summary = "The norm comes after each sublayer, before the sum."});

}  // namespace
}  // namespace ablate
