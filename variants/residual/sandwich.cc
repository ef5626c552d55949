// Sandwich norm (Ding et al. 2021): x + norm₂(branch(norm₁(x))).

#include "harness/model/component.h"

namespace ablate {
namespace {

class Sandwich final : public Residual {
 public:
  Sandwich(const Site& site, const Options&)
      : before_(site.Make<Norm>("norm")), after_(site.Make<Norm>("norm_after")), dropout_(site) {}

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    return x + dropout_(after_(branch(before_(x))), context);
  }

 private:
  Part<Norm> before_, after_;
  Dropout dropout_;
};

const bool kRegistered =
    Register<Sandwich>({.name = "sandwich", .summary = "A norm before and after each sublayer."});

}  // namespace
}  // namespace ablate
