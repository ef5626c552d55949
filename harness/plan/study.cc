#include "harness/plan/study.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "results/stats/verdict.h"

namespace ablate {
namespace {

constexpr std::array<std::string_view, 3> kBudgetNames = {"steps", "flops", "time"};

// One difference anywhere along a chain of pre-training makes the whole chain a variant.
void MarkCopiesOfTheBaseline(std::vector<Cell>& cells) {
  std::set<const Cell*> differing;
  for (const Cell& cell : cells) {
    if (cell.is_baseline() || !TrainsTheSame(*cell.first().setup, *cell.baseline->first().setup))
      differing.insert(&cell.Origin());
  }
  for (Cell& cell : cells) {
    if (differing.contains(&cell.Origin())) continue;
    cell.status = CellStatus::kNotApplicable;
    cell.reason =
        absl::StrCat("it is the baseline, ", cell.baseline->variant->name, ", under another name");
  }
}

}  // namespace

Study::Study(Suite written)
    : suite(std::move(written)),
      tasks(suite.tasks.size()),
      cells(tasks.size() * suite.sizes.size() * suite.variants.size()) {
  const size_t cells_per_task = cells.size() / tasks.size();
  for (size_t index = 0; index < tasks.size(); ++index) {
    const auto source =
        std::ranges::find(suite.tasks, suite.tasks[index].init_from, &SuiteTask::name);
    tasks[index] = {index, &suite.tasks[index],
                    source == suite.tasks.end() ? nullptr : &tasks[source - suite.tasks.begin()]};
  }
  for (size_t index = 0; index < cells.size(); ++index) {
    const StudyTask& task = tasks[index / cells_per_task];
    const size_t size = index % cells_per_task / suite.variants.size();
    const size_t variant = index % suite.variants.size();
    const Setup& setup = task.written->setups[size][variant];
    Cell& cell = cells[index];
    cell = {.index = index,
            .task = &task,
            .size = suite.sizes[size],
            .variant = &suite.variants[variant],
            .baseline = &cells[index - variant],
            .candidates = {{&cell, &setup}},
            .notes = setup.notes};
    for (const Setup& alternative : setup.alternatives)
      cell.candidates.push_back({&cell, &alternative});
    if (task.pretraining == nullptr) continue;
    Cell& source = cells[task.pretraining->index * cells_per_task + index % cells_per_task];
    source.pretrains = true;
    cell.pretraining = &source;
  }
  MarkCopiesOfTheBaseline(cells);
}

std::vector<int64_t> Study::Rounds() const {
  return suite.in_rounds ? RoundsUpTo(suite.seeds) : std::vector<int64_t>();
}

void Study::PassOnTroubles() {
  for (Cell& cell : cells) {
    if (cell.pretraining == nullptr || !cell.trainable()) continue;
    const Cell& source = *cell.pretraining;
    const std::string prefix =
        absl::StrCat("in pre-training on ", source.task->written->name, ": ");
    cell.status = source.status;
    if (!source.reason.empty()) cell.reason = prefix + source.reason;
    if (!source.failure.empty()) cell.failure = prefix + source.failure;
  }
}

StoredPlan Study::Outline() const {
  StoredPlan plan{
      .suite = suite.name,
      .baseline = suite.variants.front().name,
      .budget = suite.external ? "" : std::string(kBudgetNames[static_cast<size_t>(suite.budget)]),
      .match_parameters = suite.match_parameters,
      .seeds = suite.seeds,
      .rounds = Rounds(),
      .design = suite.design};
  if (!suite.sizes.front().empty()) plan.sizes = suite.sizes;
  for (const StudyTask& task : tasks) plan.tasks.push_back(task.Stored());
  return plan;
}

const PlanCell* FindCell(const StoredPlan& plan, const Cell& cell) {
  const auto same = std::ranges::find_if(plan.cells, [&](const PlanCell& other) {
    return other.variant == cell.variant->name && other.task == cell.task->written->name &&
           other.size == cell.size;
  });
  return same == plan.cells.end() ? nullptr : &*same;
}

absl::Status RefuseIfChanged(const StoredPlan& plan, const Cell& cell) {
  const PlanCell* const same = FindCell(plan, cell);
  if (same != nullptr && same->fingerprint == cell.fingerprint) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      cell.task->program.is_null() ? "the code or the data of " : "the command or a source of ",
      cell.Name(),
      " has changed since it was screened; first run, with this folder as --out: ", plan.command));
}

std::optional<Setting> ChosenSetting(const Cell& cell, const PlanCell& stored) {
  for (const Candidate& candidate : cell.candidates) {
    if (stored.learning_rate && candidate.setup->tuned == stored.tuned)
      return Setting{&candidate, *stored.learning_rate};
  }
  return std::nullopt;
}

TaskCache::~TaskCache() {
  while (!tasks_.empty()) tasks_.pop_back();  // a task may refer to an earlier one
}

absl::StatusOr<const Task*> TaskCache::Get(const StudyTask& task) {
  std::unique_ptr<Task>& loaded = tasks_[task.index];
  if (loaded == nullptr) {
    TaskSetting setting{.architecture = task.written->architecture, .folder = suite_.folder};
    if (task.pretraining != nullptr) {
      ABSL_ASSIGN_OR_RETURN(setting.pretraining, Get(*task.pretraining));
    }
    ABSL_ASSIGN_OR_RETURN(loaded, task.written->kind->load(task.written->options, setting));
  }
  return loaded.get();
}

}  // namespace ablate
