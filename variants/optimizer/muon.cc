// Muon (Jordan et al. 2024), for hidden matrices; the other tensors get AdamW. With Nesterov's
// momentum, m = μ m + (1 - μ) g and X = μ m + (1 - μ) g. Newton-Schulz steps then bring X's
// singular values near 1:
//   X /= ‖X‖;  repeat:  A = X Xᵀ,  X = (3.4445 + (-4.7750 + 2.0315 A) A) X
// and w -= rate · scale · X. By default the scale is 0.2 √max(in, out), which gives the step about
// the size of AdamW's, so that one rate serves both (Liu et al. 2025). The first form had
// √max(1, out / in). We iterate in the run's precision, where the authors always use bf16.

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "harness/kernels/matmul.h"
#include "harness/kernels/product_mode.h"
#include "harness/training/optimizer.h"

namespace ablate {
namespace {

constexpr float kLinear = 3.4445F;
constexpr float kCubic = -4.7750F;
constexpr float kQuintic = 2.0315F;
constexpr double kSmallestNorm = 1e-7;

class Muon final : public Optimizer {
 public:
  static bool Takes(const ParameterStore::Entry& tensor) {
    return tensor.role() == ParameterRole::kHidden && tensor.shape.rank() >= 2;
  }

  Muon(const ParameterStore::Entry& tensor, const TrainingConfig& config)
      : size_(tensor.shape.size()),
        in_(tensor.shape[-2]),
        out_(tensor.shape[-1]),
        precision_(config.precision) {
    const Options& options = config.optimizer.options;
    momentum_ = options.Real("momentum");
    iterations_ = options.Int("iterations");
    rate_factor_ = options.Real("rate_factor");
    as_adamw_ = options.Text("scale") == "adamw";
    scale_ = as_adamw_ ? 0.2 * std::sqrt(std::max(in_, out_))
                       : std::sqrt(std::max(1.0, static_cast<double>(out_) / in_));
  }

  int64_t state_size() const override { return size_; }

  double flops() const override {
    const double side = std::min(in_, out_);
    return 2 * side * (2.0 * in_ * out_ + side * side) * iterations_ * size_ / (in_ * out_);
  }

  double WidthExponent() const override { return as_adamw_ ? 0.5 : 0; }

  void Apply(const Update& update) const override {
    const float kept = momentum_;
    const float fresh = 1 - momentum_;
    for (int64_t i = 0; i < size_; ++i) {
      update.state[i] = kept * update.state[i] + fresh * update.gradient[i];
      update.gradient[i] = kept * update.state[i] + fresh * update.gradient[i];
    }
    for (int64_t at = 0; at < size_; at += in_ * out_) {
      Orthogonalize(update.gradient.subspan(at, in_ * out_));
    }
    Update own = update;
    own.rate *= rate_factor_;
    own.Descend(update.gradient, own.rate * scale_);
  }

 private:
  // A is the smaller of X Xᵀ and Xᵀ X, and multiplies X from its own side.
  void Orthogonalize(std::span<float> matrix) const {
    const double squares = std::transform_reduce(matrix.begin(), matrix.end(), 0.0, std::plus(),
                                                 [](double value) { return value * value; });
    const float shrink = 1 / std::max(std::sqrt(squares), kSmallestNorm);
    for (float& value : matrix) value *= shrink;

    const kernels::ScopedProductMode mode({precision_});
    const bool wide = in_ <= out_;
    const int64_t side = std::min(in_, out_);
    thread_local std::vector<float> scratch;
    scratch.resize(std::max(scratch.size(), 2 * side * side + matrix.size()));
    float* const gram = scratch.data();
    float* const factor = gram + side * side;
    float* now = matrix.data();
    float* next = factor + side * side;
    for (int64_t iteration = 0; iteration < iterations_; ++iteration, std::swap(now, next)) {
      const kernels::Matrix x = {now, out_};
      const kernels::Matrix lying = wide ? x : x.Transposed();
      kernels::MatMul({side, side, std::max(in_, out_), lying, lying.Transposed(), {gram}});
      kernels::MatMul({side, side, side, {gram, side}, {gram, side}, {factor}});
      for (int64_t i = 0; i < side * side; ++i) factor[i] = kCubic * gram[i] + kQuintic * factor[i];
      for (int64_t i = 0; i < side; ++i) factor[i * side + i] += kLinear;
      const kernels::Matrix f = {factor, side};
      kernels::MatMul({in_, out_, side, wide ? f : x, wide ? x : f, {next}});
    }
    if (now != matrix.data()) std::copy_n(now, matrix.size(), matrix.data());
  }

  int64_t size_, in_, out_;
  Precision precision_;
  int64_t iterations_ = 0;
  bool as_adamw_ = true;
  double momentum_ = 0, rate_factor_ = 0, scale_ = 0;
};

const bool kRegistered = RegisterOptimizer<Muon>(
    {.name = "muon",
     .summary = "Orthogonalized momentum for hidden matrices, and AdamW for the rest.",
     .options =
         {
             {"momentum", OptionType::kReal, "0.95", "Of the hidden matrices.", 0, 0.999999},
             {"iterations", OptionType::kInt, "5", "Newton-Schulz steps.", 1, 100},
             {.name = "scale",
              .type = OptionType::kText,
              .fallback = "adamw",
              .doc =
                  "Of a step: 0.2 √max(in, out), about AdamW's, or the original √max(1, out / in).",
              .choices = "adamw|original"},
             {"rate_factor", OptionType::kReal, "1", "Multiplies the hidden matrices' rate.", 0,
              1e6},
         },
     .momenta = {"beta1", "momentum"}});

}  // namespace
}  // namespace ablate
