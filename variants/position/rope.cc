// Rotary positions (Su et al. 2021): pair (2m, 2m + 1) of each query and key at position t turns by
// t · base^(-2m / head_width), so their product depends on the distance alone.
//
// `stretch` slows every pair (Chen et al. 2023) or, given two periods, the slow ones fully and
// those between in part (Llama 3.1). With a `share` below 1 only the first channels turn, at the
// speeds of a head of that width (GPT-NeoX).

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>
#include <vector>

#include "harness/model/component.h"
#include "harness/ops/rotary.h"
#include "variants/position/effect.h"

namespace ablate {
namespace {

// In radians a position, for each pair.
std::vector<double> Speeds(const Options& options, int64_t width, bool local) {
  const int64_t turning = std::max<int64_t>(2, std::lround(width * options.Real("share")) / 2 * 2);
  const double stretch = local ? 1 : options.Real("stretch");
  const double base = options.Real(local ? "local_base" : "base");
  std::vector<double> speeds((width + 1) / 2);
  for (int64_t channel = 0; channel < turning; channel += 2) {
    const double speed = std::pow(base, -static_cast<double>(channel) / turning);
    double kept = 0;
    if (options.Has("fast_period") && options.Has("slow_period")) {
      const double slow = 1 / options.Real("slow_period");
      const double turns = speed / (2 * std::numbers::pi);
      kept = std::clamp((turns - slow) / (1 / options.Real("fast_period") - slow), 0.0, 1.0);
    }
    speeds[channel / 2] = speed * std::lerp(1 / stretch, 1.0, kept);
  }
  return speeds;
}

class Rotation final : public RotatingPosition {
 public:
  Rotation(int64_t length, const std::vector<double>& speeds) : rotations_(length, speeds) {}

  Tensor Rotate(const Tensor& x, const Context& context) const override {
    return rotations_(x, context.offset);
  }

 private:
  Rotations rotations_;
};

class Rope final : public Position {
 public:
  Rope(const Site& site, const Options& options) : options_(options) {
    const bool has_periods = options.Has("fast_period");
    if (has_periods != options.Has("slow_period") ||
        (has_periods && options.Real("fast_period") >= options.Real("slow_period"))) {
      site.Reject("rope needs neither period, or a fast_period below its slow_period");
    }
  }

  std::shared_ptr<const AttentionPosition> ForAttention(const Site& layer) override {
    const int64_t width = layer.dims.head_width;
    if (width % 2 != 0) layer.Reject("rope turns pairs of channels, so head_width must be even");
    const bool local = layer.window > 0 && options_.Has("local_base");
    std::shared_ptr<Rotation>& rotation = rotations_[{width, local}];
    if (!rotation) {
      rotation =
          std::make_shared<Rotation>(layer.task().max_length, Speeds(options_, width, local));
    }
    return rotation;
  }

 private:
  Options options_;
  std::map<std::pair<int64_t, bool>, std::shared_ptr<Rotation>> rotations_;
};

const bool kRegistered = Register<Rope>(
    {.name = "rope",
     .summary = "Queries and keys are rotated by their position.",
     .options = {
         {"base", OptionType::kReal, "10000", "The ratio of the fastest turn to the slowest.", 1},
         {.name = "local_base",
          .type = OptionType::kReal,
          .doc = "The base in layers with a window, which are then not stretched.",
          .least = 1},
         {.name = "share",
          .type = OptionType::kReal,
          .fallback = "1",
          .doc = "The share of each head's channels that turns.",
          .least = 0,
          .most = 1},
         {.name = "stretch",
          .type = OptionType::kReal,
          .fallback = "1",
          .doc = "Divides the speed of every pair, or of the slow ones.",
          .least = 1},
         {.name = "fast_period",
          .type = OptionType::kReal,
          .doc = "Pairs that turn once in fewer positions are not stretched. By default, all are.",
          .least = 1},
         {.name = "slow_period",
          .type = OptionType::kReal,
          .doc = "With fast_period: pairs that need more positions are stretched fully.",
          .least = 1},
     }});

}  // namespace
}  // namespace ablate
