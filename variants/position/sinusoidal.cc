// Fixed sinusoids on the input (Vaswani et al. 2017): channels 2m and 2m + 1 of position t hold
// sin(t ω) and cos(t ω), with ω = base^(-2m / width). The options make two controls: one signal in
// every channel, and multiplying in place of adding.

#include <cmath>
#include <vector>

#include "harness/model/component.h"

namespace ablate {
namespace {

class Sinusoidal final : public Position {
 public:
  Sinusoidal(const Site& site, const Options& options) : multiply_(options.Bool("multiply")) {
    const int64_t width = site.dims.width;
    const int64_t length = site.task().max_length;
    const double base = options.Real("base");
    const bool scalar = options.Bool("scalar");
    for (int64_t t = 0; t < length; ++t) {
      for (int64_t channel = 0; channel < width; ++channel) {
        const int64_t pair = channel / 2;
        // The lone signal rises through half a period over the longest sequence, so never repeats.
        const double angle =
            scalar ? M_PI * ((t + 0.5) / length - 0.5) : t * std::pow(base, -2.0 * pair / width);
        table_.push_back(scalar || channel % 2 == 0 ? std::sin(angle) : std::cos(angle));
      }
    }
  }

  Tensor Forward(const Tensor& x, const Context& context) const override {
    const Tensor signal =
        Tensor::Borrowed({x.dim(1), x.dim(2)}, &table_[context.offset * x.dim(2)]);
    return multiply_ ? x * signal : x + signal;
  }

 private:
  bool multiply_;
  std::vector<float> table_;  // [max_length, width]
};

const bool kRegistered = Register<Sinusoidal>(
    {.name = "sinusoidal",
     .summary = "Fixed sinusoids of falling frequency, added to the input.",
     .options = {
         {"base", OptionType::kReal, "10000", "The ratio of the fastest to the slowest.", 1},
         {"scalar", OptionType::kBool, "false", "One slow sinusoid, the same in every channel."},
         {"multiply", OptionType::kBool, "false", "Multiply the input instead of adding to it."},
     }});

}  // namespace
}  // namespace ablate
