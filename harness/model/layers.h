#ifndef HARNESS_MODEL_LAYERS_H_
#define HARNESS_MODEL_LAYERS_H_

#include <cstdint>
#include <string>

#include "harness/model/context.h"
#include "harness/model/parameters.h"
#include "harness/model/site.h"

// The plain pieces from which components are built.
namespace ablate {

// x [..., in] · weight [in, out], plus a bias that starts at zero.
class Linear {
 public:
  Linear() = default;
  Linear(const Site& site, int64_t in, int64_t out, const Init& init, bool bias = false);
  Linear(const Site& site, int64_t in, int64_t out, Role role = Role::kOther, bool bias = false)
      : Linear(site, in, out, site.MatrixInit(role, in), bias) {}

  explicit operator bool() const { return static_cast<bool>(weight_); }
  Tensor operator()(const Tensor& x) const;

  const Parameter& weight() const { return weight_; }

 private:
  Parameter weight_, bias_;
};

// The model's dropout, in training.
class Dropout {
 public:
  explicit Dropout(const Site& site) : path_(site.path()), rate_(site.config().dropout) {}

  // x [batch, ...]
  Tensor operator()(const Tensor& x, const Context& context) const {
    return DropIf(context.training, x, rate_, noise(context));
  }

  // For ops that drop by themselves.
  double rate(const Context& context) const { return context.training ? rate_ : 0; }
  NoiseSource noise(const Context& context) const { return context.NoiseFor(path_); }

 private:
  std::string path_;
  double rate_;
};

}  // namespace ablate

#endif  // HARNESS_MODEL_LAYERS_H_
