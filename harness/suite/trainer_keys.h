#ifndef HARNESS_SUITE_TRAINER_KEYS_H_
#define HARNESS_SUITE_TRAINER_KEYS_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/node.h"
#include "harness/suite/suite.h"

namespace ablate {

// Each size's trainer, whose keys it takes out of the suite's `sizes`. A size's key wins over the
// suite's, unless one of `sets` gave that.
absl::StatusOr<std::map<std::string, TrainerChoice>> TakeTrainers(
    const std::vector<std::string>& sets, Node& suite);

}  // namespace ablate

#endif  // HARNESS_SUITE_TRAINER_KEYS_H_
