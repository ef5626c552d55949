// Routed experts beside a shared one, with no capacity (DeepSeek-AI 2024; Qwen Team 2025). With
// s = σ(router(x)) or its softmax, a token goes to the `chosen` experts of greatest s + b, weighted
// by scale · s / Σ s over those. All are gated units without biases.
//
// No loss balances the load. After each step an expert's b rises by `bias_step` if it had fewer of
// the batch's tokens than the mean, and falls if more. Dropout leaves out a token's routed experts
// whole.

#include <algorithm>
#include <cmath>
#include <string_view>

#include "harness/model/component.h"
#include "harness/ops/lazy.h"
#include "harness/ops/routing.h"
#include "harness/ops/top_k.h"

namespace ablate {
namespace {

class SharedExperts final : public FeedForward {
 public:
  SharedExperts(const Site& site, const Options& options)
      : experts_(options.Int("experts")),
        chosen_(options.Int("chosen")),
        softmax_(options.Text("scores") == "softmax"),
        normalize_(options.Bool("normalize")),
        scale_(options.Real("scale")),
        path_(site.path()),
        router_(site / "router", site.dims.width, experts_),
        dropout_(site),
        expert_dropout_(site / "experts") {
    if (chosen_ > experts_) site.Reject("a token cannot choose more experts than there are");
    const int64_t width = site.dims.width;
    const double share = options.Has("share") ? options.Real("share") : 2.0 / 3 / (chosen_ + 1);
    const auto hidden = [&](double of) {
      return std::max(1L, std::lround(site.dims.ffn_width * of));
    };
    const int64_t routed = hidden(share);
    const auto declare = [&](std::string_view name, int64_t in, int64_t out, Role role) {
      return (site / "experts").Declare(name, {experts_, in, out}, site.MatrixInit(role, in));
    };
    gate_ = declare("gate", width, routed, Role::kFeedForwardIn);
    up_ = declare("up", width, routed, Role::kFeedForwardIn);
    down_ = declare("down", routed, width, Role::kFeedForwardOut);
    activation_ = site.WithWidth(routed).Make<Activation>("activation");

    const Site own = site / "shared";
    const int64_t shared =
        hidden(options.Has("shared_share") ? options.Real("shared_share") : share);
    shared_gate_ = Linear(own / "gate", width, shared, Role::kFeedForwardIn);
    shared_up_ = Linear(own / "up", width, shared, Role::kFeedForwardIn);
    shared_down_ = Linear(own / "down", shared, width, Role::kFeedForwardOut);
    shared_activation_ = own.WithWidth(shared).Make<Activation>("activation");
    if (options.Bool("weigh_shared")) shared_weight_ = Linear(own / "weight", width, 1);
    if (options.Real("bias_step") > 0 && chosen_ < experts_) {
      biases_ = (site / "router")
                    .Declare("bias", {experts_},
                             Init::Constant(0).MovedBySign(options.Real("bias_step")));
    }
  }

  Tensor Forward(const Tensor& x, Context& context) const override {
    const Tensor s = softmax_ ? Softmax(router_(x)) : Apply(Function::kSigmoid, router_(x));
    const Indices choices = TopK(biases_ ? s.Detached() + Tensor(biases_).Detached() : s, chosen_);
    if (context.on_routing) context.on_routing(path_, choices, experts_);
    Tensor weights = Pick(s, choices);
    if (normalize_) weights = weights / (Sum(weights, -1) + 1e-20);
    if (biases_ && context.training) context.auxiliary_losses.push_back(Overload(choices, context));

    const Groups groups(choices, experts_);
    const Tensor rows = GatherRows(x.Reshaped({x.shape().rows(), x.dim(-1)}), groups.rows);
    const Tensor hidden =
        activation_(GroupedMatMul(rows, gate_, groups)) * GroupedMatMul(rows, up_, groups);
    const Tensor routed = WeightedRows(GroupedMatMul(hidden, down_, groups), groups.slots,
                                       expert_dropout_(weights, context) * scale_);
    const Tensor shared =
        shared_down_(dropout_(shared_activation_(shared_gate_(x)) * shared_up_(x), context));
    if (!shared_weight_) return routed + shared;
    return (Lazy(routed) + Lazy(shared) * Apply(Function::kSigmoid, Lazy(shared_weight_(x))))
        .Evaluate();
  }

  bool DecodesStepwise() const override { return true; }

 private:
  // Σ_e b_e (load_e - mean load) for each row, whose gradient tells each b which way to move.
  Tensor Overload(const Indices& choices, const Context& context) const {
    return Sum(ExcessLoads(choices, context.lengths, experts_) * biases_, 1);
  }

  int64_t experts_, chosen_;
  bool softmax_, normalize_;
  double scale_;
  std::string path_;
  Linear router_, shared_gate_, shared_up_, shared_down_, shared_weight_;
  Parameter gate_, up_, down_;  // [experts, in, out]
  Parameter biases_;
  Part<Activation> activation_, shared_activation_;
  Dropout dropout_, expert_dropout_;
};

const bool kRegistered = Register<SharedExperts>(
    {.name = "shared_experts",
     .summary = "One expert for all tokens, and a few of many that a router chooses.",
     .options = {
         {"experts", OptionType::kInt, "8", "Routed experts in the layer.", 2, 65536},
         {"chosen", OptionType::kInt, "2", "Routed experts for each token.", 1},
         {"share", OptionType::kReal, "",
          "An expert's hidden width, as a share of ffn_width; by default, what keeps the "
          "FLOPs.",
          0, 64},
         {"shared_share", OptionType::kReal, "", "The same for the shared one, if it differs.", 0,
          64},
         {.name = "scores",
          .type = OptionType::kText,
          .fallback = "sigmoid",
          .doc = "Of the router.",
          .choices = "sigmoid|softmax"},
         {"normalize", OptionType::kBool, "true", "The chosen experts' weights sum to 1."},
         {"scale", OptionType::kReal, "1", "Multiplies those weights.", 0},
         {"weigh_shared", OptionType::kBool, "false",
          "A sigmoid of the input weighs the shared expert."},
         {"bias_step", OptionType::kReal, "0.001",
          "How far a step moves each routing bias; 0 for none.", 0},
     }});

}  // namespace
}  // namespace ablate
