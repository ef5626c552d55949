#ifndef HARNESS_SWEEP_GRID_H_
#define HARNESS_SWEEP_GRID_H_

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "harness/suite/suite.h"

namespace ablate {

// Numbers the rows of a suite's table: by task, then size, then variant. A row comes after the
// rows that it depends on, which are its baseline's and its pre-training's.
class Grid {
 public:
  explicit Grid(Suite suite);

  const Suite& suite() const { return suite_; }
  size_t rows() const { return suite_.tasks.size() * rows_per_task(); }

  size_t task_index(size_t row) const { return row / rows_per_task(); }
  const SuiteTask& task(size_t row) const { return suite_.tasks[task_index(row)]; }
  const std::string& size(size_t row) const { return suite_.sizes[size_index(row)]; }
  const std::string& variant(size_t row) const { return suite_.variants[variant_index(row)].name; }
  const Setup& setup(size_t row) const {
    return task(row).setups[size_index(row)][variant_index(row)];
  }
  bool tuned(size_t row) const { return setup(row).learning_rates.size() > 1; }

  // "rope on recall", with the size if there are several.
  std::string Name(size_t row) const;

  size_t baseline(size_t row) const { return row - variant_index(row); }

  // The row whose trained weights this one starts from, and those that start from this one's.
  std::optional<size_t> pretraining(size_t row) const;
  std::vector<size_t> Dependents(size_t row) const;

  std::optional<size_t> pretraining_task(size_t task) const { return pretraining_tasks_[task]; }

  // The start of a chain of pre-training: the row or task itself if it starts from nothing.
  size_t Origin(size_t row) const;
  size_t OriginTask(size_t task) const;

 private:
  size_t rows_per_task() const { return suite_.sizes.size() * suite_.variants.size(); }
  size_t size_index(size_t row) const { return row % rows_per_task() / suite_.variants.size(); }
  size_t variant_index(size_t row) const { return row % suite_.variants.size(); }
  size_t OnTask(size_t row, size_t task) const {
    return task * rows_per_task() + row % rows_per_task();
  }

  Suite suite_;
  std::vector<std::optional<size_t>> pretraining_tasks_;
};

}  // namespace ablate

#endif  // HARNESS_SWEEP_GRID_H_
