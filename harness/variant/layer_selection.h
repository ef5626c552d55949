#ifndef HARNESS_VARIANT_LAYER_SELECTION_H_
#define HARNESS_VARIANT_LAYER_SELECTION_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/node.h"

namespace ablate {

// The layers that a by_layer rule's `layers` picks from a stack of `count`: ascending, from 0 and
// never none. It is `all`, `first N`, `last N`, `every N` (the last layer if there are fewer than
// N), or numbers from 1, negative ones from the end.
absl::StatusOr<std::vector<int64_t>> SelectLayers(const Node& selection, int64_t count);

}  // namespace ablate

#endif  // HARNESS_VARIANT_LAYER_SELECTION_H_
