#ifndef HARNESS_SWEEP_ERRANDS_H_
#define HARNESS_SWEEP_ERRANDS_H_

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "harness/run/run.h"
#include "harness/sweep/designer.h"
#include "harness/sweep/grid.h"
#include "harness/sweep/request.h"

namespace ablate {

// What a worker does for a sweep: everything that runs a component's code. A request is an object
// that names an `errand` and a `row`, with the members on the left; the answer is on the right.
//
//   describe                                 model, source_hashes, parameters, flops_per_step,
//                                            peak_bytes, position_tables, notes
//   check     with_baseline                  failures, notes
//   pace      steps, flops_per_step          step_seconds, other_seconds
//   time      rows, threads                  timings, with the step_ms of each row
//   train     steps, record, keep_weights,   nothing: the worker saves the record
//             pretraining_id
class Errands {
 public:
  // `report` is called as a sign of life, with the share of the errand that is done.
  Errands(SweepRequest request, Suite suite, std::vector<TaskShape> shapes,
          std::function<void(double share)> report);

  // Null if another sweep on the same folder is in the way.
  absl::StatusOr<Json> Do(const Json& errand);

 private:
  absl::StatusOr<RunSpec> SpecOf(size_t row);

  absl::StatusOr<Json> Describe(size_t row);
  absl::StatusOr<Json> Check(size_t row, bool with_baseline) const;
  absl::StatusOr<Json> MeasureRun(size_t row, const Json& errand);
  absl::StatusOr<Json> TimeSteps(const Json& errand);
  absl::StatusOr<Json> Train(size_t row, const Json& errand);
  absl::Status TrainAndSave(const RunSpec& spec, RunRecord record) const;

  SweepRequest request_;
  Grid grid_;
  TaskShelf shelf_;
  Designer designer_;
  std::function<void(double)> report_;
};

Json ShapeToJson(const TaskShape& shape);
TaskShape ShapeFromJson(const Json& json);

}  // namespace ablate

#endif  // HARNESS_SWEEP_ERRANDS_H_
