#include "harness/trainer/builtin/task_cache.h"

#include "absl/status/status_macros.h"

namespace ablate {

TaskCache::~TaskCache() {
  while (!tasks_.empty()) tasks_.pop_back();  // a task may refer to an earlier one
}

absl::StatusOr<const Task*> TaskCache::Get(const StudyTask& task) {
  std::unique_ptr<Task>& loaded = tasks_[task.index];
  if (loaded == nullptr) {
    TaskSetting setting{.architecture = suite_.configs[task.index][0][0].model.architecture,
                        .folder = suite_.folder,
                        .old_data_rules = suite_.overrides.old_data_rules};
    if (task.pretraining != nullptr) {
      ABSL_ASSIGN_OR_RETURN(setting.pretraining, Get(*task.pretraining));
    }
    ABSL_ASSIGN_OR_RETURN(loaded, task.written->kind->load(task.written->options, setting));
  }
  return loaded.get();
}

}  // namespace ablate
