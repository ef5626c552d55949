#ifndef HARNESS_SWEEP_SURVEY_H_
#define HARNESS_SWEEP_SURVEY_H_

#include <cstddef>
#include <vector>

#include "absl/status/status.h"
#include "harness/sweep/crew.h"
#include "harness/sweep/progress.h"
#include "harness/sweep/study.h"

namespace ablate {

// The steps that make a study's rows ready to train, in their order. Each takes rows in ascending
// order, among which are the rows that they depend on.

// Builds each model without allocating it, for its cost and its identity. A variant that has no
// meaning on a task becomes "n/a", and one that crashes fails; bad options are an error.
absl::Status DescribeRows(const std::vector<size_t>& rows, Study& study, Crew& crew);

// InvalidArgument, with the estimate, if one of the models cannot be trained in the memory.
absl::Status RefuseOversized(const std::vector<size_t>& rows, const Study& study, const Crew& crew);

// Marks each row whose model fails the checks as invalid. Results are kept in the folder, and
// only a failed check is done again.
absl::Status CheckRows(const std::vector<size_t>& rows, Study& study, Crew& crew,
                       Progress& progress);

// Applies only the results that are kept already. Returns a row for each check still to do.
std::vector<size_t> RecallChecks(const std::vector<size_t>& rows, Study& study);

}  // namespace ablate

#endif  // HARNESS_SWEEP_SURVEY_H_
