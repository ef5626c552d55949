// SOAP (Vyas et al. 2024): Adam on P G Qᵀ, where the rows of P and Q are eigenvectors of L and R,
// the moving averages of G Gᵀ and Gᵀ G. With U for Adam's step there, w -= rate · Pᵀ U Q.
//
// The first step only sets L, R, P and Q. After every `refresh` steps, each basis is sorted by its
// estimated eigenvalues and takes one round of power iteration, P = QR(P L). The first moment is
// carried to the new basis, and the second is sorted with it. A side longer than `max_side` is not
// rotated, and tensors that are no matrices get AdamW.
//
// The authors' `max_side` is 10,000, which spares their vocabulary and no layer. Ours is 1,024, to
// spare most of our far smaller vocabularies; raise it for wider layers. The weight decay is the
// suite's, where their default is 0.01.

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "harness/kernels/adamw.h"
#include "harness/kernels/matmul.h"
#include "harness/training/optimizer.h"
#include "variants/optimizer/eigenbasis.h"

namespace ablate {
namespace {

// One side of a matrix [rows, columns], with its part of the state.
struct Axis {
  bool left = false;
  int64_t rows = 0, columns = 0;
  float* covariance = nullptr;  // L or R
  float* basis = nullptr;       // P or Q

  int64_t size() const { return left ? rows : columns; }

  // Takes x into the basis or, if `back`, out of it.
  void Rotate(std::span<float> x, bool back) const {
    thread_local std::vector<float> copy;
    copy.assign(x.begin(), x.end());
    const kernels::Matrix in = {copy.data(), columns};
    const kernels::Matrix turn = {basis, size(), left == back};
    kernels::MatMul({rows, columns, size(), left ? turn : in, left ? in : turn, {x.data()}});
  }

  void Observe(const float* gradient, float beta) const {
    const int64_t n = size();
    thread_local std::vector<float> outer;
    outer.resize(n * n);
    const kernels::Matrix g = {gradient, columns, !left};
    kernels::MatMul({n, n, left ? columns : rows, g, g.Transposed(), {outer.data()}});
    for (int64_t i = 0; i < n * n; ++i) covariance[i] += (1 - beta) * (outer[i] - covariance[i]);
  }

  void Refresh(std::span<float> second_moment) const {
    const int64_t n = size();
    std::vector<float> powered(n * n);
    kernels::MatMul({n, n, n, {basis, n}, {covariance, n}, {powered.data()}});
    std::vector<double> eigenvalues(n);
    for (int64_t i = 0; i < n; ++i) {
      const double value =
          std::inner_product(basis + i * n, basis + (i + 1) * n, &powered[i * n], 0.0);
      eigenvalues[i] = std::isfinite(value) ? value : 0;
    }
    std::vector<int64_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](int64_t i) { return -eigenvalues[i]; });

    for (int64_t i = 0; i < n; ++i) std::copy_n(&powered[order[i] * n], n, basis + i * n);
    Orthonormalize(basis, n);
    const std::vector<float> unsorted(second_moment.begin(), second_moment.end());
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        second_moment[i * columns + j] =
            unsorted[left ? order[i] * columns + j : i * columns + order[j]];
      }
    }
  }
};

class Soap final : public Optimizer {
 public:
  static bool Takes(const ParameterStore::Entry& tensor) {
    using enum ParameterRole;
    const std::array matrices = {kHidden, kEmbedding, kOutput, kPosition};
    return tensor.shape.rank() >= 2 && std::ranges::count(matrices, tensor.role()) > 0;
  }

  Soap(const ParameterStore::Entry& tensor, const TrainingConfig& config)
      : area_(tensor.shape[-2] * tensor.shape[-1]),
        matrices_(tensor.shape.size() / area_),
        refresh_(config.optimizer.options.Int("refresh")),
        beta1_(config.beta1),
        beta2_(config.beta2),
        epsilon_(config.epsilon) {
    for (const bool left : {true, false}) {
      const Axis axis = {left, tensor.shape[-2], tensor.shape[-1]};
      if (axis.size() <= config.optimizer.options.Int("max_side")) axes_.push_back(axis);
    }
  }

  // For each matrix: both moments, then each axis's covariance and basis.
  int64_t state_size() const override {
    int64_t each = 2 * area_;
    for (const Axis& axis : axes_) each += 2 * axis.size() * axis.size();
    return matrices_ * each;
  }

  // A step has three products for each axis. A refresh has two more, P L, and a QR of 8/3 n³.
  double flops() const override {
    double each = 0;
    for (const Axis& axis : axes_) {
      const double n = axis.size();
      each += 6 * n * area_ + (4 * n * area_ + (2 + 8.0 / 3) * n * n * n) / refresh_;
    }
    return matrices_ * each;
  }

  int64_t period() const override { return refresh_; }
  double WidthExponent() const override { return 0.5; }  // its steps are near orthogonal too

  void Apply(const Update& update) const override {
    for (int64_t i = 0; i < matrices_; ++i) {
      ToDirection(update.step, update.gradient.subspan(i * area_, area_),
                  &update.state[i * (state_size() / matrices_)]);
    }
    if (update.step > 0) update.Descend(update.gradient, update.rate);
  }

 private:
  // Replaces one matrix's gradient with its step.
  void ToDirection(int64_t step, std::span<float> x, float* state) const {
    const std::span<float> mean(state, area_);
    const std::span<float> square(state + area_, area_);
    std::vector<Axis> axes = axes_;
    state += 2 * area_;
    for (Axis& axis : axes) {
      const int64_t entries = axis.size() * axis.size();
      axis.covariance = state;
      axis.basis = state + entries;
      state += 2 * entries;
      axis.Observe(x.data(), beta2_);
      if (step > 0) continue;
      std::copy_n(axis.covariance, entries, axis.basis);
      ToEigenvectors(axis.basis, axis.size());
    }
    if (step == 0) return;

    for (const Axis& axis : axes) axis.Rotate(x, /*back=*/false);
    thread_local std::vector<float> rotated;
    rotated.assign(x.begin(), x.end());
    kernels::AdamW(AdamInPlaceOfValues(step), rotated.data(), area_, x.data(), mean.data(),
                   square.data());
    for (const Axis& axis : axes) axis.Rotate(x, /*back=*/true);

    if (step % refresh_ != 0) return;
    for (const Axis& axis : axes) {
      axis.Rotate(mean, /*back=*/true);
      axis.Refresh(square);
      axis.Rotate(mean, /*back=*/false);
    }
  }

  // With these constants the kernel overwrites the values with m̂ / (√v̂ + ε).
  kernels::AdamWStep AdamInPlaceOfValues(int64_t count) const {
    return {.beta1 = static_cast<float>(beta1_),
            .beta2 = static_cast<float>(beta2_),
            .epsilon = epsilon_,
            .keep = 0,
            .step_size = static_cast<float>(-1 / (1 - std::pow(beta1_, count))),
            .root_correction = static_cast<float>(1 / std::sqrt(1 - std::pow(beta2_, count)))};
  }

  int64_t area_, matrices_, refresh_;
  double beta1_, beta2_;
  float epsilon_;
  std::vector<Axis> axes_;  // those that are rotated, without their state
};

const bool kRegistered = RegisterOptimizer<Soap>(
    {.name = "soap",
     .summary = "Adam in the eigenbasis of Shampoo's preconditioner.",
     .options =
         {
             {"refresh", OptionType::kInt, "10", "Steps between updates of the bases.", 1, 1000},
             {"max_side", OptionType::kInt, "1024", "A longer side is not rotated.", 1, 16384},
         },
     .defaults = [](TrainingConfig& config) { config.beta1 = config.beta2 = 0.95; }});

}  // namespace
}  // namespace ablate
