#ifndef HARNESS_CHECK_TRAINED_H_
#define HARNESS_CHECK_TRAINED_H_

#include <optional>
#include <string>

#include "harness/model/model.h"

namespace ablate {

// Training can open a leak that the first weights keep shut, such as one behind relu(gate - 1).
// This looks for outputs of the trained model that depend on later tokens, on another row or on
// padding, in a random batch and in `real`, whose first two rows it uses.
std::optional<std::string> FindTrainedLeak(const Model& trained, const Batch& real);

}  // namespace ablate

#endif  // HARNESS_CHECK_TRAINED_H_
