#ifndef HARNESS_KERNELS_ATTENTION_ONE_QUERY_H_
#define HARNESS_KERNELS_ATTENTION_ONE_QUERY_H_

#include "harness/kernels/attention.h"

namespace ablate::kernels {

// Attention, faster, where there is one query, no dropout and no gradient to come.
void AttentionOfOneQuery(const AttentionProblem& problem);

}  // namespace ablate::kernels

#endif  // HARNESS_KERNELS_ATTENTION_ONE_QUERY_H_
