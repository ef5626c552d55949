#include "harness/sweep/grid.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace ablate {

Grid::Grid(Suite suite) : suite_(std::move(suite)) {
  for (const SuiteTask& task : suite_.tasks) {
    const auto source = std::ranges::find(suite_.tasks, task.init_from, &SuiteTask::name);
    pretraining_tasks_.emplace_back();
    if (source != suite_.tasks.end()) pretraining_tasks_.back() = source - suite_.tasks.begin();
  }
}

std::string Grid::Name(size_t row) const {
  std::string name = absl::StrCat(variant(row), " on ", task(row).name);
  return size(row).empty() ? name : absl::StrCat(name, " (", size(row), ")");
}

std::optional<size_t> Grid::pretraining(size_t row) const {
  const std::optional<size_t> source = pretraining_task(task_index(row));
  return source ? std::optional(OnTask(row, *source)) : std::nullopt;
}

std::vector<size_t> Grid::Dependents(size_t row) const {
  std::vector<size_t> dependents;
  for (size_t task = 0; task < suite_.tasks.size(); ++task) {
    if (pretraining_task(task) == task_index(row)) dependents.push_back(OnTask(row, task));
  }
  return dependents;
}

size_t Grid::Origin(size_t row) const { return OnTask(row, OriginTask(task_index(row))); }

size_t Grid::OriginTask(size_t task) const {
  while (const std::optional<size_t> source = pretraining_task(task)) task = *source;
  return task;
}

}  // namespace ablate
