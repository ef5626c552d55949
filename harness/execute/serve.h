#ifndef HARNESS_EXECUTE_SERVE_H_
#define HARNESS_EXECUTE_SERVE_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/plan/study.h"

namespace ablate {

// The body of a worker process, which does everything that runs a component's or a user's code. It
// returns when its parent has gone. A request has a `kind`, a `candidate` and the members on the
// left. The answer is on the right, or null if another sweep on the same folder is in the way.
//
//   describe                       a ModelSummary
//   train     job, a TrainingJob   an empty object: the worker saves the record
//   check     with_baseline        as in Trainer, like the next two
//   pace      flops_per_step
//   time      candidates, threads
absl::Status ServeParent(std::vector<std::string> program);

}  // namespace ablate

#endif  // HARNESS_EXECUTE_SERVE_H_
