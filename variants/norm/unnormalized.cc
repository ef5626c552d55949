// What stands in a norm's place in models that have none.

#include "harness/model/component.h"

namespace ablate {
namespace {

class NoNorm final : public Norm {
 public:
  NoNorm(const Site&, const Options&) {}
  Tensor Forward(const Tensor& x) const override { return x; }
};

// Fixup's (Zhang et al. 2019): x + b, with one trained b. At an encoder's end x is scaled first.
class Shift final : public Norm {
 public:
  Shift(const Site& site, const Options&) : shift_(site.Declare("shift", {1}, Init::Constant(0))) {
    if (site.layer() < 0 && !site.causal()) scale_ = site.Declare("scale", {1}, Init::Constant(1));
  }

  Tensor Forward(const Tensor& x) const override { return (scale_ ? x * scale_ : x) + shift_; }

 private:
  Parameter shift_, scale_;
};

const bool kRegistered =
    Register<NoNorm>({.name = "none", .summary = "Changes nothing."}) &&
    Register<Shift>({.name = "shift", .summary = "Adds one trained number to every channel."});

}  // namespace
}  // namespace ablate
