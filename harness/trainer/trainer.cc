#include "harness/trainer/trainer.h"

#include "absl/log/die_if_null.h"
#include "absl/status/status_macros.h"

namespace ablate {

const TrainerKind& TrainerOf(const Suite& suite) {
  for (const SuiteTask& task : suite.tasks) {
    if (const TrainerKind* own = Registry<TrainerKind>::Find(task.kind->name)) return *own;
  }
  return *ABSL_DIE_IF_NULL(Registry<TrainerKind>::Find("builtin"));
}

absl::StatusOr<std::unique_ptr<Study>> PlanStudy(absl::StatusOr<Suite> suite) {
  ABSL_RETURN_IF_ERROR(suite.status());
  const TrainerKind& kind = TrainerOf(*suite);
  ABSL_ASSIGN_OR_RETURN(ResolvedSuite resolved, kind.resolve(*std::move(suite)));
  return std::make_unique<Study>(std::move(resolved), kind.can);
}

}  // namespace ablate
