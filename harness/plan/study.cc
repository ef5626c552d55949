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

// One difference anywhere along a chain of pre-training makes the whole chain a variant.
void MarkCopiesOfTheBaseline(std::vector<Row>& rows) {
  std::set<const Row*> differing;
  for (const Row& row : rows) {
    if (row.is_baseline() || !TrainsTheSame(*row.first().config, *row.baseline->first().config))
      differing.insert(&row.Origin());
  }
  for (Row& row : rows) {
    if (differing.contains(&row.Origin())) continue;
    row.status = PlanStatus::kNotApplicable;
    row.reason =
        absl::StrCat("it is the baseline, ", row.baseline->variant->name, ", under another name");
  }
}

}  // namespace

Study::Study(ResolvedSuite resolved, Capabilities can)
    : suite(std::move(resolved)),
      trainer(can),
      tasks(suite.tasks.size()),
      rows(tasks.size() * suite.sizes.size() * suite.variants.size()) {
  const size_t rows_per_task = rows.size() / tasks.size();
  for (size_t index = 0; index < tasks.size(); ++index) {
    const auto source =
        std::ranges::find(suite.tasks, suite.tasks[index].init_from, &SuiteTask::name);
    tasks[index] = {index,
                    &suite.tasks[index],
                    source == suite.tasks.end() ? nullptr : &tasks[source - suite.tasks.begin()],
                    {},
                    can};
  }
  for (size_t index = 0; index < rows.size(); ++index) {
    const StudyTask& task = tasks[index / rows_per_task];
    const size_t size = index % rows_per_task / suite.variants.size();
    const size_t variant = index % suite.variants.size();
    const RowConfig& config = suite.configs[task.index][size][variant];
    Row& row = rows[index];
    row = {.index = index,
           .task = &task,
           .size = suite.sizes[size],
           .variant = &suite.variants[variant],
           .baseline = &rows[index - variant],
           .candidates = {{&row, &config}},
           .notes = config.notes};
    for (const RowConfig& alternative : config.alternatives)
      row.candidates.push_back({&row, &alternative});
    if (task.pretraining == nullptr) continue;
    Row& source = rows[task.pretraining->index * rows_per_task + index % rows_per_task];
    source.pretrains = true;
    row.pretraining = &source;
  }
  MarkCopiesOfTheBaseline(rows);
}

std::vector<const Row*> Study::RowsToTrain() const {
  std::vector<const Row*> chosen;
  for (const Row& row : rows) {
    if (row.trainable() && row.in_scope) chosen.push_back(&row);
  }
  return chosen;
}

std::vector<int64_t> Study::Rounds() const {
  return suite.in_rounds ? RoundsUpTo(suite.seeds) : std::vector<int64_t>();
}

void Study::PassOnTroubles() {
  for (Row& row : rows) {
    if (row.pretraining == nullptr || !row.trainable()) continue;
    const Row& source = *row.pretraining;
    const std::string prefix =
        absl::StrCat("in pre-training on ", source.task->written->name, ": ");
    row.status = source.status;
    if (!source.reason.empty()) row.reason = prefix + source.reason;
    if (!source.failure.empty()) row.failure = prefix + source.failure;
  }
}

StoredPlan Study::Outline() const {
  StoredPlan plan{.suite = suite.name,
                  .baseline = suite.variants.front().name,
                  .budget = trainer.knows_costs
                                ? std::string(kBudgetNames[static_cast<size_t>(suite.budget)])
                                : "",
                  .match_parameters = suite.match_parameters,
                  .seeds = suite.seeds,
                  .rounds = Rounds(),
                  .design = suite.design};
  plan.outlook = suite.outlook;
  if (!suite.sizes.front().empty()) plan.sizes = suite.sizes;
  for (const StudyTask& task : tasks) plan.tasks.push_back(task.Stored());
  return plan;
}

const PlanRow* FindRow(const StoredPlan& plan, const Row& row) {
  const auto same = std::ranges::find_if(plan.rows, [&](const PlanRow& other) {
    return other.variant == row.variant->name && other.task == row.task->written->name &&
           other.size == row.size;
  });
  return same == plan.rows.end() ? nullptr : &*same;
}

std::optional<Setting> ChosenSetting(const Row& row, const PlanRow& stored) {
  for (const Candidate& candidate : row.candidates) {
    if (stored.learning_rate && candidate.config->tuned == stored.tuned)
      return Setting{&candidate, *stored.learning_rate};
  }
  return std::nullopt;
}

}  // namespace ablate
