// Universal Transformer (Dehghani et al. 2019): one block, applied again and again to a state s to
// which each step first adds its own trained vector. With adaptive halting (Graves 2016), each
// token starts at c = 0 and y = 0, and at each step has p = σ(s w + b). It halts once c + p passes
// the threshold, or at the last step. Its weight ω is p before that (and c += p), R = 1 - c at that
// step, and 0 after; y ← ω · s' + (1 - ω) · y, where s' is the step's result. The output is y, and
// training adds ponder · mean(steps taken + R).
//
// A halted token's state is still updated and attended to, as in the paper's code, so halting saves
// no work. The paper adds sinusoids at each step; here the model's own position scheme applies.

#include <cmath>
#include <vector>

#include "harness/model/component.h"
#include "variants/stack/blocks.h"
#include "variants/stack/stack_end.h"

namespace ablate {
namespace {

// Where each token stands in adaptive halting. All are [batch, length, 1].
struct Halting {
  explicit Halting(const Shape& shape)
      : running(Full(shape, 1)), spent(Full(shape, 0)), cost(spent) {}

  // This step's ω. With no `p`, every token halts.
  Tensor Step(const Tensor& p, double threshold) {
    const Tensor goes_on = p ? running * (1 - Above(spent + p, threshold)) : running * 0;
    Tensor remainder = (running - goes_on) * (1 - spent);
    cost = cost + running + remainder;
    running = goes_on;
    if (!p) return remainder;
    const Tensor share = goes_on * p;
    spent = spent + share;
    return share + remainder;
  }

  Tensor running, spent, cost;
};

class Universal final : public Stack {
 public:
  Universal(const Site& site, const Options& options)
      : end_(site),
        block_(site, /*shared=*/true),
        steps_(options.Has("steps") ? options.Int("steps") : 2 * site.config().layers),
        scale_(site.TableScale()),
        threshold_(options.Real("threshold")),
        ponder_(options.Real("ponder")),
        step_vectors_(site.Declare("steps", {steps_, site.dims.width},
                                   site.MatrixInit(Role::kTable, site.dims.width))) {
    if (!options.Bool("halting")) return;
    halt_ = Linear(site / "halt", site.dims.width, 1);
    halt_bias_ = (site / "halt").Declare("bias", {1}, Init::Constant(1));
  }

  StackResult Forward(const Tensor& x, Context& context) const override {
    std::vector<Tensor> states = {x};
    for (int64_t step = 0; step < steps_; ++step) {
      const Tensor marked = states.back() + Slice(step_vectors_, 0, step, 1) * scale_;
      states.push_back(block_(step, marked, context));
    }
    return {end_(halt_ ? Halt(states, context) : states.back(), context), states};
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Tensor Halt(const std::vector<Tensor>& states, Context& context) const {
    Halting halting(states[0].shape().With(-1, 1));
    Tensor y;
    for (int64_t step = 0; step < steps_; ++step) {
      Tensor p;
      if (step + 1 < steps_) p = Apply(Function::kSigmoid, halt_(states[step]) + halt_bias_);
      const Tensor weight = halting.Step(p, threshold_);
      y = y ? y + (states[step + 1] - y) * weight : states[step + 1] * weight;
    }
    if (context.training && ponder_ > 0) {
      const Tensor mask = context.Mask(y);
      context.auxiliary_losses.push_back(Sum(halting.cost * mask, 1) / Sum(mask, 1) * ponder_);
    }
    return y;
  }

  StackEnd end_;
  Blocks block_;
  int64_t steps_;
  double scale_, threshold_, ponder_;
  Parameter step_vectors_;
  Linear halt_;
  Parameter halt_bias_;
};

const bool kRegistered = Register<Universal>(
    {.name = "universal",
     .summary = "One block, repeated until each token halts.",
     .options = {
         {"steps", OptionType::kInt, "",
          "The most uses of the block; by default, twice the layers.", 2, 4096},
         {"halting", OptionType::kBool, "true", "Tokens halt; if not, all take every step."},
         {"threshold", OptionType::kReal, "0.99", "The summed probability at which a token halts.",
          0, 1},
         {"ponder", OptionType::kReal, "0.01", "The weight of the ponder cost in training.", 0},
     }});

}  // namespace
}  // namespace ablate
