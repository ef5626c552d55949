#include "harness/model/layers.h"

#include "harness/ops/matmul.h"

namespace ablate {

Linear::Linear(const Site& site, int64_t in, int64_t out, Init init, bool bias)
    : weight_(site.Declare("weight", {in, out}, init)),
      bias_(bias ? site.Declare("bias", {out}, Init::Constant(0)) : Parameter()) {}

Tensor Linear::operator()(const Tensor& x) const { return MatMul(x, weight_, bias_); }

}  // namespace ablate
