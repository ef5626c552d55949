#ifndef HARNESS_TRAINER_BUILTIN_TASK_CACHE_H_
#define HARNESS_TRAINER_BUILTIN_TASK_CACHE_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/plan/study.h"

namespace ablate {

// A study's tasks, each loaded when it is first asked for.
class TaskCache {
 public:
  explicit TaskCache(const Study& study) : suite_(study.suite), tasks_(study.tasks.size()) {}
  ~TaskCache();

  absl::StatusOr<const Task*> Get(const StudyTask& task);

 private:
  const ResolvedSuite& suite_;
  std::vector<std::unique_ptr<Task>> tasks_;
};

}  // namespace ablate

#endif  // HARNESS_TRAINER_BUILTIN_TASK_CACHE_H_
