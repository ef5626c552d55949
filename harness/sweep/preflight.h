#ifndef HARNESS_SWEEP_PREFLIGHT_H_
#define HARNESS_SWEEP_PREFLIGHT_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/execute/workers.h"

// The steps that make a study ready to train, in their order.
namespace ablate {

// Builds each model without allocating it, for its cost and its identity. A variant that has no
// meaning on a task becomes "n/a", and one that crashes fails; bad options are an error.
absl::Status DescribeModels(Study& study, Workers& workers);

// InvalidArgument, with the estimate, if one of the models cannot be trained in the memory.
absl::Status RefuseOversized(const Study& study, Workers& workers);

// Marks each row with a model that fails the checks as invalid. Results are kept in the folder,
// and only a failed check is done again.
absl::Status CheckModels(Study& study, Workers& workers);

// Applies the checks that were passed earlier. Returns the others, with the candidates of each.
std::map<std::string, std::vector<const Candidate*>> RecallChecks(Study& study, Workers& workers);

}  // namespace ablate

#endif  // HARNESS_SWEEP_PREFLIGHT_H_
