#ifndef VARIANTS_MIXER_BRANCHING_H_
#define VARIANTS_MIXER_BRANCHING_H_

#include <vector>

#include "harness/model/context.h"

namespace ablate {

// A mixer or cross-attention whose result is a sum over heads, and which can give the terms apart.
class Branching {
 public:
  virtual ~Branching() = default;

  // One for each head, shaped as x.
  virtual std::vector<Tensor> Branches(const Tensor& x, Context& context) const = 0;
};

}  // namespace ablate

#endif  // VARIANTS_MIXER_BRANCHING_H_
