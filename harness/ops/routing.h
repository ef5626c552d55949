#ifndef HARNESS_OPS_ROUTING_H_
#define HARNESS_OPS_ROUTING_H_

#include <cstdint>

#include "harness/tensor/tensor.h"

// Sending each row to the groups it chose, such as experts, and multiplying it there alone.
namespace ablate {

// A group takes at most spare + ⌊per_token · n⌋ choices of a sequence's first n tokens.
struct Capacity {
  int64_t spare = 0;
  double per_token = 0;
};

// choices [batch, length, k], with -1 where `wanted` (of the same shape) is 0 or the group is full.
// Tokens are served in order from position `offset`. `loads` [batch, groups] counts what each group
// has taken, and is updated in place.
Indices Admit(const Indices& choices, const Tensor& wanted, const Capacity& capacity,
              int64_t offset, const Tensor& loads);

// choices [batch, length, k] → [batch, groups]: how often a row's tokens chose each group, less the
// mean of that.
Tensor ExcessLoads(const Indices& choices, const Indices& lengths, int64_t groups);

// Choices [..., k] sorted by group into slots. The last slots are unused.
struct Groups {
  // A negative choice gets no slot. FLOPs are counted as if `share` of the choices got one.
  Groups(const Indices& choices, int64_t groups, double share = 1);

  double counted;   // the slots for which FLOPs are counted
  int64_t tile;     // the rows in one product
  Indices sizes;    // [groups]
  Indices slots;    // [..., k]: each choice's slot, or -1
  Indices sources;  // [slots]: each slot's place among the choices, or -1
  Indices rows;     // [slots]: that place / k, or -1
};

// x [slots, in], w [groups, in, out] → [slots, out]: each slot by its group's matrix, and zeros in
// unused slots. Not a bit of a slot's result depends on the other slots.
Tensor GroupedMatMul(const Tensor& x, const Tensor& w, const Groups& groups);

// Cross-entropy over the logits x · tableᵀ, for the rows that chose the only group; 0 for the rest.
// x [slots, width], table [classes, width], targets [count, 1] → [count, 1].
Tensor GroupCrossEntropy(const Tensor& x, const Tensor& table, const Indices& targets,
                         const Groups& group);

}  // namespace ablate

#endif  // HARNESS_OPS_ROUTING_H_
