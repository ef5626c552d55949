// x + branch(norm(x)) (Baevski and Auli 2019).

#include "harness/model/component.h"

namespace ablate {
namespace {

class PreNorm final : public Residual {
 public:
  PreNorm(const Site& site, const Options&) : norm_(site.Make<Norm>("norm")), dropout_(site) {}

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    return x + dropout_(branch(norm_(x)), context);
  }

 private:
  Part<Norm> norm_;
  Dropout dropout_;
};

const bool kRegistered =
    Register<PreNorm>({.name = "pre_norm", .summary = "The norm comes before each sublayer."});

}  // namespace
}  // namespace ablate
