// Rotary positions (Su et al. 2021): pair (2m, 2m + 1) of each query and key at position t turns by
// t · base^(-2m / head_width), so their product depends on the distance alone.

#include <cmath>
#include <map>
#include <vector>

#include "harness/model/component.h"
#include "harness/ops/rotary.h"
#include "variants/position/effect.h"

namespace ablate {
namespace {

class Rotation final : public RotatingPosition {
 public:
  Rotation(int64_t length, int64_t width, double base) {
    for (int64_t t = 0; t < length; ++t) {
      for (int64_t channel = 0; channel < width; channel += 2) {
        const double angle = t * std::pow(base, -static_cast<double>(channel) / width);
        cosines_.insert(cosines_.end(), 2, std::cos(angle));
        sines_.push_back(-std::sin(angle));
        sines_.push_back(std::sin(angle));
      }
    }
  }

  Tensor Rotate(const Tensor& x, const Context& context) const override {
    const Shape shape = {x.dim(1), x.dim(3)};
    const int64_t start = context.offset * x.dim(3);
    return RotatePairs(x, Tensor::Borrowed(shape, &cosines_[start]),
                       Tensor::Borrowed(shape, &sines_[start]));
  }

 private:
  std::vector<float> cosines_, sines_;  // [max_length, head_width]
};

class Rope final : public Position {
 public:
  Rope(const Site&, const Options& options) : base_(options.Real("base")) {}

  std::shared_ptr<const AttentionPosition> ForAttention(const Site& layer) override {
    const int64_t width = layer.dims.head_width;
    if (width % 2 != 0) layer.Reject("rope turns pairs of channels, so head_width must be even");
    std::shared_ptr<Rotation>& rotation = by_width_[width];
    if (!rotation) rotation = std::make_shared<Rotation>(layer.task().max_length, width, base_);
    return rotation;
  }

 private:
  double base_;
  std::map<int64_t, std::shared_ptr<Rotation>> by_width_;
};

const bool kRegistered = Register<Rope>(
    {.name = "rope",
     .summary = "Queries and keys are rotated by their position.",
     .options = {
         {"base", OptionType::kReal, "10000", "The ratio of the fastest turn to the slowest.", 1},
     }});

}  // namespace
}  // namespace ablate
