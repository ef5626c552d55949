#include "harness/model/layers.h"

#include "harness/ops/matmul.h"

namespace ablate {

Linear::Linear(const Site& site, int64_t in, int64_t out, const Init& init, bool bias)
    : weight_(
          site.Declare("weight", {in, out}, init.As(init.role.value_or(ParameterRole::kHidden)))),
      bias_(bias ? site.Declare("bias", {out}, Init::Constant(0)) : Parameter()) {}

Tensor Linear::operator()(const Tensor& x) const { return MatMul(x, weight_, bias_); }

}  // namespace ablate
