// Components with deliberate faults, at least one for each check.

#include <cmath>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>

#include "harness/model/component.h"

namespace ablate {
namespace {

struct Parts {
  Tensor h;     // [batch, length, width], to be returned if all is well
  Tensor gate;  // a trained number that starts at zero
  Tensor bias;  // [width]
  Context& context;

  Tensor Masked() const { return h * context.Mask(h); }
  Tensor Ahead(int64_t by) const { return Slice(Masked(), 1, by, h.dim(1)); }
  Tensor Sound() const { return h + h * gate + bias; }
};

// [count, 1], counting from 0.
Tensor Ramp(int64_t count) {
  return Tensor::Filled({count, 1}, [](std::span<float> y) { std::iota(y.begin(), y.end(), 0); });
}

// The value of x, with its gradient multiplied by `factor`.
Tensor Misderived(const Tensor& x, const Tensor& factor) {
  return x.Detached() + (x - x.Detached()) * factor;
}

Tensor RoundedWithoutFreezing(const Tensor& x) {
  return Tensor::Filled(x.shape(), [&](std::span<float> y) {
    for (int64_t i = 0; i < x.size(); ++i) y[i] = std::round(x.data()[i]);
  });
}

int passes = 0;
int constructions = 0;

using Fault = Tensor (*)(const Parts&);
const std::map<std::string, Fault> kFaults = {
    {"none", [](const Parts& p) { return p.Sound(); }},
    {"peeks", [](const Parts& p) { return p.Sound() + p.Ahead(4); }},
    {"peeks_faintly", [](const Parts& p) { return p.Sound() + p.Ahead(1) * 1e-5; }},
    {"peeks_once_trained", [](const Parts& p) { return p.Sound() + p.Ahead(1) * p.gate; }},
    {"peeks_in_training",
     [](const Parts& p) { return p.context.training ? p.Sound() + p.Ahead(1) : p.Sound(); }},
    {"peeks_across_a_tile",
     [](const Parts& p) {
       return p.Sound() + Slice(Slice(p.Masked(), 1, 96, 1), 1, -95, p.h.dim(1));
     }},
    {"knows_the_length",
     [](const Parts& p) { return p.Sound() * (Sum(p.context.Mask(p.h), 1) * 0.01); }},
    {"pools_padding", [](const Parts& p) { return p.Sound() + Sum(p.h, 1) * 0.01; }},
    {"counts_padding",
     [](const Parts& p) { return p.Sound() + Sum(p.Masked(), 1) * (1.0 / p.h.dim(1)); }},
    {"pools_rows", [](const Parts& p) { return p.Sound() + Sum(p.Masked(), 0); }},
    {"counts_rows", [](const Parts& p) { return p.Sound() * p.h.dim(0); }},
    {"draws_by_shard",
     [](const Parts& p) {
       return Drop(p.Sound(), p.context.training ? 0.5 : 0, {p.context.noise.random});
     }},
    {"balances_over_rows",
     [](const Parts& p) {
       const Tensor total = Sum(p.Masked() * p.Masked()) * 1e-6;
       p.context.auxiliary_losses.push_back(Full({p.h.dim(0)}, 1) * total);
       return p.Sound();
     }},
    {"gate_gradient_off_by_5_percent",
     [](const Parts& p) { return p.h + p.h * Misderived(p.gate, Full({}, 1.05)) + p.bias; }},
    {"bias_gradient_misses_a_quarter",
     [](const Parts& p) {
       const Tensor kept = Slice(Full({p.bias.size() * 3 / 4}, 1), 0, 0, p.bias.size());
       return p.h + p.h * p.gate + Misderived(p.bias, kept);
     }},
    {"gradient_wrong_in_training",
     [](const Parts& p) {
       return p.h + p.h * p.gate + Misderived(p.bias, Full({}, p.context.training ? 0.9 : 1));
     }},
    {"light_auxiliary_loss_detached",
     [](const Parts& p) {
       const Tensor loss = (p.gate * p.gate).Detached() * 1e-6;
       p.context.auxiliary_losses.push_back(Full({p.h.dim(0)}, 1) * loss);
       return p.Sound();
     }},
    {"gradient_overflows",
     [](const Parts& p) { return p.Sound() + p.bias * 1e-30 * 1e-30 * 1e30 * 1e30; }},
    {"chooses_without_freezing",
     [](const Parts& p) { return p.Sound() + RoundedWithoutFreezing(p.h); }},
    {"forgets_its_bias", [](const Parts& p) { return p.h + p.h * p.gate; }},
    {"cancels_its_gate", [](const Parts& p) { return p.h + p.h * (p.gate * 0) + p.bias; }},
    {"counts_passes", [](const Parts& p) { return p.Sound() + p.h * (1e-3 * ++passes); }},
    {"counts_constructions", [](const Parts& p) { return p.Sound() + p.h * constructions; }},
    {"gradient_counts_passes",
     [](const Parts& p) { return p.h + p.h * p.gate + Misderived(p.bias, Full({}, ++passes)); }},
    {"forgets_the_offset", [](const Parts& p) { return p.Sound() * (Ramp(p.h.dim(1)) * 0.01); }},
    {"divides_by_zero", [](const Parts& p) { return p.Sound() / Full({}, 0); }},
    {"crashes", [](const Parts&) -> Tensor { std::abort(); }},
};

class Broken final : public FeedForward {
 public:
  Broken(const Site& site, const Options& options)
      : fault_(kFaults.at(options.Text("fault"))),
        linear_(site, site.dims.width, site.dims.width),
        gate_(site.Declare("gate", {1}, Init::Constant(0))),
        bias_(site.Declare("shift", {site.dims.width}, Init::Constant(0))) {
    ++constructions;
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    return fault_({linear_(x), gate_, bias_, context});
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Fault fault_;
  Linear linear_;
  Parameter gate_, bias_;
};

class Deaf final : public CrossAttention {
 public:
  Deaf(const Site&, const Options&) {}
  Tensor Forward(const Tensor& x, Context&) const override { return x; }
};

// Each position's scores borrow from the next one's state.
class PeekingOutput final : public Output {
 public:
  PeekingOutput(const Site& site, const Options&) : embedding_(*site.embedding()) {}

  Tensor Scores(const Tensor& h) const override {
    return embedding_.Logits(h + Slice(h, 0, 1, h.dim(0)));
  }

 private:
  const Embedding& embedding_;
};

const bool kRegistered =
    Register<Broken>({.name = "broken",
                      .summary = "Has the fault that it is told to.",
                      .options = {{"fault", OptionType::kText, "none", "Its name."}}}) &&
    Register<Deaf>({.name = "deaf", .summary = "Ignores the encoder."}) &&
    Register<PeekingOutput>({.name = "peeking", .summary = "Reads the next state."});

}  // namespace
}  // namespace ablate
