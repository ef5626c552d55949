// The gate, like a GRU's, of the Universal Transformer that Narang et al. (2021) ran. With
// u = norm(x), f = branch(u) and g = norm(f):
//   z, r = σ(affine[u, g])    c = σ(affine[norm(r · x), g])    result = x + (1 - z) · f + z · c

#include "harness/model/component.h"

namespace ablate {
namespace {

class RecurrentGate final : public Residual {
 public:
  RecurrentGate(const Site& site, const Options&)
      : norm_(site.Make<Norm>("norm")),
        branch_norm_(site.Make<Norm>("branch_norm")),
        reset_norm_(site.Make<Norm>("reset_norm")),
        update_(Gate(site / "update")),
        reset_(Gate(site / "reset")),
        candidate_(Gate(site / "candidate")),
        dropout_(site) {}

  Tensor Forward(const Tensor& x, Branch branch, Context& context) const override {
    const Tensor u = norm_(x);
    const Tensor f = dropout_(branch(u), context);
    const Tensor g = branch_norm_(f);
    const Tensor both = Concat(u, g, -1);
    const Tensor z = Apply(Function::kSigmoid, update_(both));
    const Tensor r = Apply(Function::kSigmoid, reset_(both));
    const Tensor c = Apply(Function::kSigmoid, candidate_(Concat(reset_norm_(r * x), g, -1)));
    return x + f + z * (c - f);
  }

 private:
  static Linear Gate(const Site& site) {
    return {site, 2 * site.dims.width, site.dims.width, Role::kOther, true};
  }

  Part<Norm> norm_, branch_norm_, reset_norm_;
  Linear update_, reset_, candidate_;
  Dropout dropout_;
};

const bool kRegistered = Register<RecurrentGate>(
    {.name = "recurrent_gate", .summary = "A gate like a GRU's decides what each sublayer adds."});

}  // namespace
}  // namespace ablate
