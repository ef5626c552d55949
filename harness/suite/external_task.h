#ifndef HARNESS_SUITE_EXTERNAL_TASK_H_
#define HARNESS_SUITE_EXTERNAL_TASK_H_

#include "harness/task/registry.h"

namespace ablate {

// Whether it is `kind: external`, whose runs the user's own program trains and scores.
bool IsExternal(const TaskKind& kind);

}  // namespace ablate

#endif  // HARNESS_SUITE_EXTERNAL_TASK_H_
