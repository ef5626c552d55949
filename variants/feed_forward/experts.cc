// Sparse mixture of experts (Shazeer et al. 2017; Lepikhin et al. 2020; Fedus et al. 2021). With
// p = softmax(router(x)), a token goes to its `chosen` likeliest experts, each a feed-forward
// without biases, and gets Σ gate · expert(x). A lone gate is p itself; several are scaled to sum
// to 1. A full expert is skipped. Training adds balance · experts · Σ_e f_e P_e for each sequence,
// where f_e is the share of first choices and P_e the mean of p.
//
// The papers fix a capacity for a group of sequences, and serve all first choices before any
// second, through which later tokens change earlier outputs. Here each sequence is its own group,
// tokens are served in order, and capacity grows as they arrive, so no length enters. Evaluation
// keeps every second choice, and the weights start at the baseline's scale, not below it.

#include <algorithm>
#include <cmath>

#include "harness/model/component.h"
#include "harness/ops/routing.h"
#include "harness/ops/top_k.h"

namespace ablate {
namespace {

class Experts final : public FeedForward {
 public:
  Experts(const Site& site, const Options& options)
      : experts_(options.Int("experts")),
        chosen_(options.Int("chosen")),
        capacity_{options.Int("capacity"), options.Real("capacity_factor") / experts_},
        balance_(options.Real("balance")),
        jitter_(options.Real("jitter")),
        sure_gate_(options.Real("sure_gate")),
        path_((site / "router").path()),
        router_(site / "router", site.dims.width, experts_),
        dropout_(site) {
    if (chosen_ > experts_) site.Reject("a token cannot choose more experts than there are");
    if (capacity_.spare == 0 && capacity_.per_token == 0) {
      site.Reject("experts need a capacity or a capacity_factor above 0");
    }
    const Choice& others = site.config().components[static_cast<size_t>(Slot::kFeedForward)];
    const bool gated = options.Has("gated") ? options.Bool("gated") : others.kind == "gated";
    const double share =
        options.Has("share") ? options.Real("share") : (gated ? 2.0 / 3 : 1.0) / chosen_;
    const int64_t width = site.dims.width;
    hidden_ = std::max(1L, std::lround(site.dims.ffn_width * share));
    const auto declare = [&](std::string_view name, int64_t in, int64_t out, Role role) {
      return (site / "experts").Declare(name, {experts_, in, out}, site.MatrixInit(role, in));
    };
    if (gated) gate_ = declare("gate", width, hidden_, Role::kFeedForwardIn);
    up_ = declare("up", width, hidden_, Role::kFeedForwardIn);
    activation_ = site.WithWidth(hidden_).Make<Activation>("activation");
    down_ = declare("down", hidden_, width, Role::kFeedForwardOut);
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor p = Softmax(router_(Jittered(x, context)));  // [batch, length, experts]
    const Indices choices = TopK(p, chosen_);
    if (context.on_routing) context.on_routing(path_, choices, experts_);
    Tensor gates = Pick(p, choices);
    if (chosen_ > 1) gates = gates / Sum(gates, -1);
    if (context.training && balance_ > 0) context.auxiliary_losses.push_back(Imbalance(p, context));

    Tensor fresh;
    Tensor& loads = context.decoding != nullptr ? context.decoding->Next() : fresh;
    if (!loads) loads = Full({x.dim(0), experts_}, 0);
    const Groups groups(Admit(choices, Wanted(gates, context), capacity_, context.offset, loads),
                        experts_);
    return WeightedRows(RunExperts(x, groups, context), groups.slots, gates);
  }

  bool DecodesStepwise() const override { return true; }

 private:
  Tensor Jittered(const Tensor& x, const Context& context) const {
    if (!context.training || jitter_ == 0) return x;
    return x * (UniformNoise(x.shape(), context.NoiseFor(path_)) * (2 * jitter_) + (1 - jitter_));
  }

  // Σ_e f_e P_e is the mean over tokens of P at the token's first choice.
  Tensor Imbalance(const Tensor& p, const Context& context) const {
    const Tensor mask = context.Mask(p);
    const Tensor shares = mask / Sum(mask, 1);
    const Tensor mean = Sum(p * shares, 1).Reshaped({p.dim(0), experts_});
    return Sum(Pick(mean, ArgMax(p)).Reshaped(mask.shape()) * shares, 1) * (balance_ * experts_);
  }

  // 1 for the choices that ask for a place. Padding does not, nor in training does a later choice
  // whose gate is below a uniform draw on [0, sure_gate).
  Tensor Wanted(const Tensor& gates, const Context& context) const {
    const Tensor mask = context.Mask(gates);
    if (!context.training || chosen_ == 1) return mask * Full(gates.shape(), 1);
    const Tensor draws =
        UniformNoise(gates.shape().With(-1, chosen_ - 1), context.NoiseFor(path_ + ".choices"));
    return mask * Above(gates.Detached() - Slice(draws, -1, -1, chosen_) * sure_gate_, 0);
  }

  // [slots, width]
  Tensor RunExperts(const Tensor& x, const Groups& groups, const Context& context) const {
    const Tensor rows = GatherRows(x.Reshaped({x.shape().rows(), x.dim(-1)}), groups.rows);
    Tensor hidden = activation_(GroupedMatMul(rows, gate_ ? gate_ : up_, groups));
    if (gate_) hidden = hidden * GroupedMatMul(rows, up_, groups);
    if (dropout_.rate(context) > 0) {
      // Drawn by token, since its slot depends on the other tokens.
      const Tensor kept = dropout_(Full(groups.slots.shape().Appended(hidden_), 1), context);
      hidden = hidden * GatherRows(kept.Reshaped({groups.slots.size(), hidden_}), groups.sources);
    }
    return GroupedMatMul(hidden, down_, groups);
  }

  int64_t experts_, chosen_, hidden_;
  Capacity capacity_;
  double balance_, jitter_, sure_gate_;
  std::string path_;
  Linear router_;
  Parameter gate_, up_, down_;  // [experts, in, out]
  Part<Activation> activation_;
  Dropout dropout_;
};

const bool kRegistered = Register<Experts>(
    {.name = "experts",
     .summary = "A router sends each token to a few of several feed-forwards.",
     .options = {
         {"experts", OptionType::kInt, "4", "Experts in the layer.", 2, 65536},
         {"chosen", OptionType::kInt, "1", "Experts for each token.", 1},
         {"share", OptionType::kReal, "",
          "An expert's hidden width, as a share of ffn_width; by default, what keeps the FLOPs.", 0,
          64},
         {"gated", OptionType::kBool, "",
          "Experts are gated units; by default, if the other feed-forwards are."},
         {"capacity", OptionType::kInt, "4", "The places an expert has when a sequence starts.", 0},
         {"capacity_factor", OptionType::kReal, "1.25",
          "The places that each token adds, shared among the experts.", 0},
         {"balance", OptionType::kReal, "0.01", "The weight of the balance loss.", 0},
         {"jitter", OptionType::kReal, "0", "Training scales the router's input by 1 ± this.", 0,
          1},
         {"sure_gate", OptionType::kReal, "0.2",
          "Training keeps a choice after the first with probability gate / this.", 0},
     }});

}  // namespace
}  // namespace ablate
