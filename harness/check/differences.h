#ifndef HARNESS_CHECK_DIFFERENCES_H_
#define HARNESS_CHECK_DIFFERENCES_H_

#include "harness/check/subject.h"

namespace ablate::check {

struct GradientVerdict {
  Fault fault;
  bool resolved = true;  // false if the model is too rough for finite differences to tell
};

// Compares the gradient of every parameter tensor with finite differences.
GradientVerdict CheckGradients(Subject& subject, Mode mode);

}  // namespace ablate::check

#endif  // HARNESS_CHECK_DIFFERENCES_H_
