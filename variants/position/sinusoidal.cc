// Fixed sinusoids on the input (Vaswani et al. 2017): channels 2m and 2m + 1 of position t hold
// sin(t ω) and cos(t ω), with ω = base^(-2m / width). The options make two controls: one signal in
// every channel, and multiplying in place of adding.

#include <cmath>
#include <vector>

#include "harness/model/component.h"
#include "harness/ops/rotary.h"

namespace ablate {
namespace {

Sinusoids SinusoidsFor(const Site& site, const Options& options) {
  const int64_t width = site.dims.width;
  const int64_t length = site.task().max_length;
  const bool scalar = options.Bool("scalar");
  std::vector<double> speeds;
  for (int64_t pair = 0; 2 * pair < width; ++pair) {
    // The lone signal rises through half a period over the longest sequence, so never repeats.
    speeds.push_back(scalar ? M_PI / length : std::pow(options.Real("base"), -2.0 * pair / width));
  }
  return {length, width, speeds, scalar ? (length - 1) / 2.0 : 0, /*cosines=*/!scalar};
}

class Sinusoidal final : public Position {
 public:
  Sinusoidal(const Site& site, const Options& options)
      : multiply_(options.Bool("multiply")), table_(SinusoidsFor(site, options)) {}

  Tensor Forward(const Tensor& x, const Context& context) const override {
    const Tensor signal = table_.Rows(context.offset, x.dim(1));
    return multiply_ ? x * signal : x + signal;
  }

 private:
  bool multiply_;
  Sinusoids table_;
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
