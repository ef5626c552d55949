#ifndef HARNESS_TRAINER_BUILTIN_SIZING_H_
#define HARNESS_TRAINER_BUILTIN_SIZING_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/config.h"
#include "harness/plan/study.h"
#include "harness/run/run.h"
#include "harness/trainer/builtin/task_cache.h"

namespace ablate {

// The model that a candidate trains.
struct SizedModel {
  ModelConfig model;
  TaskShape shape;
  std::vector<Note> notes;
};

// Fits a candidate to its task's shape, its pre-training and the baseline's parameter count. It
// runs components' code, so a sweep leaves it to workers. Errors are those of Model::Build.
absl::StatusOr<SizedModel> SizeModel(const Study& study, const Candidate& candidate);

// What its runs share. Aborted if the task's data is no longer what the study found.
absl::StatusOr<RunSpec> SpecOf(const Study& study, const Candidate& candidate, TaskCache& tasks);

}  // namespace ablate

#endif  // HARNESS_TRAINER_BUILTIN_SIZING_H_
