#ifndef HARNESS_MODEL_PARAMETERS_H_
#define HARNESS_MODEL_PARAMETERS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "base/random.h"
#include "harness/tensor/pages.h"
#include "harness/tensor/tensor.h"

namespace ablate {

// What a parameter is to an optimizer. Weight decay applies to all but gains and biases.
enum class ParameterRole : uint8_t {
  kEmbedding,  // a table with a row for each token, tied to the output or not
  kHidden,     // a matrix [in, out] between activations, or several along leading axes
  kOutput,     // the last matrix, if it is not tied
  kPosition,   // a table by position or distance
  kOther,      // of two or more axes, but no matrix: a convolution's kernel, weights of a mixture
  kGain,
  kBias,
};

// How a parameter's first values are drawn, and how it is trained.
struct Init {
  enum class Kind : uint8_t { kConstant, kNormal, kUniform, kCustom };
  using Draw = std::function<double(int64_t index, Random& random)>;

  static Init Constant(double value) { return {Kind::kConstant, value}; }
  static Init Normal(double deviation) { return {Kind::kNormal, deviation}; }
  static Init Uniform(double bound) { return {Kind::kUniform, bound}; }  // on ±bound
  // `in_torch` draws the same for an exported model, as in "torch.rand({shape})". Without it that
  // model lists the numbers of one draw.
  static Init Custom(Draw draw, std::string in_torch = "") {
    return {Kind::kCustom, 1, false, {}, std::move(draw), std::move(in_torch)};
  }

  Init Times(double factor) const { return With(&Init::scale, scale * factor); }

  // The tensor keeps these values for good. It is neither counted nor saved: the seed gives it.
  Init Frozen() const { return With(&Init::frozen, true); }

  // Site::MatrixInit gives a role. Without one, a tensor of two or more axes is kOther, a vector
  // that starts at zero a bias, and any other a gain.
  Init As(ParameterRole given) const { return With(&Init::role, std::optional(given)); }

  // Its vectors along `axis`, -1 or -2, have length 1 at the start and after each step.
  Init OnSphere(int axis) const { return With(&Init::unit_axis, axis); }

  // No optimizer sees it: each step moves it by `step` against its gradient's sign.
  Init MovedBySign(double step) const { return With(&Init::sign_step, step); }

  template <typename T>
  Init With(T Init::* member, T value) const {
    Init changed = *this;
    changed.*member = value;
    return changed;
  }

  Kind kind = Kind::kConstant;
  double scale = 0;
  bool frozen = false;
  std::optional<ParameterRole> role;
  Draw draw;
  std::string in_torch;
  int unit_axis = 0;
  double sign_step = 0;
};

// A trained tensor. It turns into a Tensor inside a pass; a default one into an absent Tensor.
class Parameter {
 public:
  Parameter() = default;
  explicit operator bool() const { return index_ >= 0 || frozen_ != nullptr; }
  operator Tensor() const;  // NOLINT(google-explicit-constructor)

 private:
  friend class ParameterStore;
  struct Frozen;

  int64_t index_ = -1;
  std::shared_ptr<const Frozen> frozen_;
};

// All of a model's parameters, in one flat buffer.
class ParameterStore {
 public:
  struct Entry {
    std::string name;
    Shape shape;
    Init init;
    int64_t offset = 0;  // in the buffer; tensors start on cache lines, with zeros between

    // Under muP: its fan-in over that at the base width, and what multiplies Adam's ε.
    double fan_in_ratio = 1;
    double epsilon_factor = 1;

    ParameterRole role() const;
  };

  // `name` must be new.
  Parameter Declare(std::string name, const Shape& shape, Init init);

  // Before Initialize: lets `rescale` change each trained tensor's first values and rates.
  void Rescale(absl::FunctionRef<void(Entry&)> rescale) {
    for (Entry& entry : entries_) rescale(entry);
  }

  // Allocates the buffer. A tensor's values depend only on `random`, its name and its Init.
  void Initialize(Random random);

  // After an update; see Init::OnSphere.
  void KeepOnSpheres() const;

  // Lends the parameters to the current pass. If it differentiates, their gradients go to
  // `gradients`, a buffer of the same layout (null in a shape-only pass).
  void Bind() const;
  void Bind(float* gradients) const;

  // After Bind: the pass adds to what the buffer holds.
  static void KeepEarlierGradients();

  // After Pass::Backward: zeroes the gradients that the objective did not reach.
  static void ZeroUnreachedGradients();

  // Those that Init::Frozen keeps out of the buffer, with their values once initialised.
  std::vector<std::pair<const Entry*, std::span<const float>>> frozen() const;

  const std::vector<Entry>& entries() const { return entries_; }
  int64_t count() const { return count_; }
  int64_t buffer_size() const { return buffer_size_; }
  std::span<float> values() const { return values_.floats(); }
  std::span<float> values(const Entry& entry) const {
    return values().subspan(entry.offset, entry.shape.size());
  }

 private:
  std::vector<Entry> entries_;
  std::vector<std::shared_ptr<Parameter::Frozen>> frozen_;
  int64_t count_ = 0;
  int64_t buffer_size_ = 0;
  Pages values_;
};

}  // namespace ablate

#endif  // HARNESS_MODEL_PARAMETERS_H_
