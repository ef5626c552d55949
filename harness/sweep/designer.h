#ifndef HARNESS_SWEEP_DESIGNER_H_
#define HARNESS_SWEEP_DESIGNER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/model/config.h"
#include "harness/run/run.h"
#include "harness/sweep/grid.h"
#include "harness/task/task.h"

namespace ablate {

// A suite's tasks, each loaded when it is first asked for.
class TaskShelf {
 public:
  explicit TaskShelf(const Grid& grid) : grid_(grid), tasks_(grid.suite().tasks.size()) {}
  ~TaskShelf();

  absl::StatusOr<const Task*> Get(size_t task);

 private:
  const Grid& grid_;
  std::vector<std::unique_ptr<Task>> tasks_;
};

// The model that a row trains.
struct Design {
  ModelConfig model;
  TaskShape shape;
  std::vector<std::string> notes;  // for the user
};

// Fits each row's setup to its task. It runs components' code, so a sweep leaves it to workers.
class Designer {
 public:
  // `shapes` has one for each task.
  Designer(const Grid& grid, std::vector<TaskShape> shapes)
      : grid_(grid), shapes_(std::move(shapes)) {}

  // Errors are those of Model::Build.
  absl::StatusOr<Design> DesignRow(size_t row) const;

 private:
  absl::Status ShareLength(size_t row, Design& design) const;
  absl::Status RefuseIdleVariant(size_t row, const Design& design) const;
  absl::Status MatchParameters(size_t row, Design& design) const;

  const Grid& grid_;
  std::vector<TaskShape> shapes_;
};

// What the runs of a row share.
absl::StatusOr<RunSpec> SpecOfRow(const Grid& grid, size_t row, const Designer& designer,
                                  TaskShelf& shelf);

}  // namespace ablate

#endif  // HARNESS_SWEEP_DESIGNER_H_
