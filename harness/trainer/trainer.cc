#include "harness/trainer/trainer.h"

#include "absl/log/die_if_null.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"

namespace ablate {

const TrainerKind& TrainerOf(const Suite& suite) {
  for (const SuiteTask& task : suite.tasks) {
    if (const TrainerKind* own = Registry<TrainerKind>::Find(task.kind->name)) return *own;
  }
  std::string_view name = "builtin";
  for (const auto& [size, choice] : suite.trainers) {
    if (choice.name != "builtin") name = choice.name;
  }
  return *ABSL_DIE_IF_NULL(Registry<TrainerKind>::Find(name));
}

absl::StatusOr<std::unique_ptr<Study>> PlanStudy(absl::StatusOr<Suite> suite) {
  ABSL_RETURN_IF_ERROR(suite.status());
  const TrainerKind& kind = TrainerOf(*suite);
  for (const auto& [size, choice] : suite->trainers) {
    if (choice.name == "builtin" || choice.name == kind.name) continue;
    return suite->keys.values().Error(absl::StrCat(
        "tasks of kind ", kind.name, " have their own trainer, so none can be chosen"));
  }
  ABSL_ASSIGN_OR_RETURN(ResolvedSuite resolved, kind.resolve(*std::move(suite)));
  return std::make_unique<Study>(std::move(resolved), kind.can);
}

}  // namespace ablate
