#ifndef VARIANTS_RECURRENT_PARTS_H_
#define VARIANTS_RECURRENT_PARTS_H_

#include <cstdint>
#include <string_view>

#include "harness/model/component.h"
#include "harness/ops/gated_scan.h"
#include "variants/position/effect.h"

// What the recurrent mixers share.
namespace ablate {

// A mixer whose memory is a state of fixed size. In an encoder it scans both ways with the same
// weights and adds the results, and its convolutions are centred.
class RecurrentMixer : public Mixer {
 public:
  bool DecodesStepwise() const override { return true; }

 protected:
  // There are no scores and no hooks here, so a position scheme or hook that acts in attention
  // needs an attention layer elsewhere in the model. A mixer that rotates its queries and keys
  // gives their width, and then honours rotary positions.
  explicit RecurrentMixer(const Site& site, int64_t rotated_width = 0);

  Tensor Rotate(const Tensor& x, const Context& context) const {
    return position_.Rotate(x, context);
  }

  // `scan` is GatedScan or SelectiveScan.
  template <typename Inputs>
  Tensor Run(Tensor (*scan)(const Inputs&, const ScanOrder&), const Inputs& inputs,
             Context& context) const {
    const Tensor y =
        scan(inputs, {.lengths = context.lengths,
                      .offset = context.offset,
                      .state = context.decoding != nullptr ? &context.decoding->Next() : nullptr});
    return causal_ ? y : y + scan(inputs, {.lengths = context.lengths, .reversed = true});
  }

 private:
  bool causal_;
  PositionPart position_;
};

// swish(depthwise convolution of x W), with `weight`, `kernel` and perhaps `bias` at the site.
class ConvolvedLinear {
 public:
  ConvolvedLinear(const Site& site, int64_t out, Role role, int64_t taps, bool bias = false);

  Tensor operator()(const Tensor& x, Context& context) const;

 private:
  bool causal_;
  Linear linear_;
  Parameter kernel_, bias_;
};

// Mamba's step size, Δ = softplus(x W + bias). Without x it starts log-uniform on [0.001, 0.1].
class StepSize {
 public:
  StepSize() = default;
  StepSize(const Site& site, int64_t in, int64_t out, const Init& weight);

  explicit operator bool() const { return static_cast<bool>(linear_); }
  Tensor operator()(const Tensor& x) const;

 private:
  Linear linear_;
  Parameter bias_;
};

// The first values of log A, for decays exp(-A Δ) with A uniform on [least, most].
Init LogOfUniform(double least, double most);

// -A Δ. Shapes broadcast.
Tensor LogDecay(const Tensor& log_rate, const Tensor& step_size);

// out(RMSNorm(each head) · function(gate)), with `norm` and `out` below the site.
class HeadOutput {
 public:
  HeadOutput(const Site& site, int64_t heads, int64_t head_width, double epsilon);

  // y [batch, length, heads, head_width]; gate [batch, length, heads · head_width], or absent.
  Tensor operator()(const Tensor& y, const Tensor& gate,
                    Function function = Function::kSwish) const;

 private:
  double epsilon_;
  Parameter gain_;
  Linear out_;
};

int64_t IntOr(const Options& options, std::string_view name, int64_t fallback);

inline constexpr double kMaxStateWidth = 4096;
inline constexpr OptionSpec kTapsOption = {
    "taps", OptionType::kInt, "4", "Positions that the short convolutions cover.", 1, 4096};
inline constexpr OptionSpec kEpsilonOption = {
    "epsilon", OptionType::kReal, "1e-5", "Added to the mean square in the output's norm.", 1e-30};
inline constexpr OptionSpec kValueWidthOption = {
    "value_width", OptionType::kInt, "", "Of each head's values; by default, head_width.", 1,
    kMaxStateWidth};

}  // namespace ablate

#endif  // VARIANTS_RECURRENT_PARTS_H_
