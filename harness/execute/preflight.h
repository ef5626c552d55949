#ifndef HARNESS_EXECUTE_PREFLIGHT_H_
#define HARNESS_EXECUTE_PREFLIGHT_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/execute/sweep.h"

// The steps that make a study ready to train, in their order.
namespace ablate {

// Builds each model without allocating it, for its cost and its identity. A variant that has no
// meaning on a task becomes "n/a", and one that crashes fails; bad options are an error.
absl::Status DescribeModels(Sweep& sweep);

// InvalidArgument, with the estimate, if one of the models cannot be trained in the memory.
absl::Status RefuseOversized(Sweep& sweep);

// Marks each cell with a model that fails the checks as invalid. Results are kept in the folder,
// and only a failed check is done again.
absl::Status CheckModels(Sweep& sweep);

// Applies the checks that were passed earlier. Returns the others, with the candidates of each.
std::map<std::string, std::vector<const Candidate*>> RecallChecks(Sweep& sweep);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_PREFLIGHT_H_
