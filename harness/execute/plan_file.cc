#include "harness/execute/plan_file.h"

#include <algorithm>
#include <tuple>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "harness/execute/resolved_suite.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

std::vector<PlanRun> Listed(std::vector<RunRequest> runs) {
  std::ranges::sort(runs, {}, [](const RunRequest& run) {
    return std::tuple(run.setting.candidate, run.setting.learning_rate, run.seed);
  });
  std::vector<PlanRun> listed;
  listed.reserve(runs.size());
  for (const RunRequest& run : runs)
    listed.push_back(
        {run.id, run.seed, run.setting.learning_rate, run.setting.candidate->setup->tuned});
  return listed;
}

StoredPlan ScreenPlan(const Sweep& sweep, const Decision& decision) {
  StoredPlan plan = sweep.study.Outline();
  plan.command = sweep.options.command;
  plan.request = Encode(sweep.options.suite);
  plan.resolved_suite = ResolvedSuiteText(sweep.options.suite, sweep.study.suite);
  for (const SuiteVariant& variant : sweep.study.suite.variants) {
    plan.variants[variant.name] = {variant.summary, variant.papers};
  }
  for (const Cell& cell : sweep.study.cells) {
    const CellState& state = decision.cells[cell.index];
    PlanCell& stored = plan.cells.emplace_back(cell.Stored(state.Shown(cell)));
    stored.tuning = Listed(state.tuning);
    stored.runs = Listed(state.runs);
    if (state.chosen) {
      stored.learning_rate = state.chosen->learning_rate;
      stored.tuned = state.chosen->candidate->setup->tuned;
    }
    if (cell.pretraining == nullptr || !decision.cells[cell.pretraining->index].tuning_failed)
      continue;
    stored.status = CellStatus::kNotApplicable;
    stored.reason = "its pre-training failed in tuning, or diverged at every setting";
  }
  return plan;
}

StoredPlan ConfirmationPlan(Sweep& sweep, StoredPlan plan, const Decision& decision) {
  for (const Cell* cell : sweep.CoveredCells()) {
    std::vector<PlanRun>& listed =
        plan.cells[FindCell(plan, *cell) - plan.cells.data()].confirmation;
    // The baseline may need more seeds for variants that were confirmed earlier.
    const std::vector<RunRequest>& runs = decision.cells[cell->index].runs;
    if (runs.size() >= listed.size()) listed = Listed(runs);
  }
  return plan;
}

}  // namespace

absl::Status AdoptScreen(Sweep& sweep) {
  if (sweep.options.scope.confirm.empty()) return absl::OkStatus();
  ABSL_ASSIGN_OR_RETURN(const StoredPlan screen, sweep.store().LoadPlan());
  for (Cell* cell : sweep.CoveredCells()) {
    ABSL_RETURN_IF_ERROR(RefuseIfChanged(screen, *cell));
    const PlanCell* const screened = FindCell(screen, *cell);
    cell->status = screened->status;
    cell->reason = screened->reason;
    cell->fixed = ChosenSetting(*cell, *screened);
  }
  sweep.screen = screen;
  return absl::OkStatus();
}

absl::Status SavePlan(Sweep& sweep, const Decision& decision) {
  StoredPlan plan =
      sweep.screen ? ConfirmationPlan(sweep, *sweep.screen, decision) : ScreenPlan(sweep, decision);
  const Scope& scope = sweep.options.scope;
  if (const absl::StatusOr<StoredPlan> earlier = sweep.store().LoadPlan(); earlier.ok()) {
    if (!sweep.screen) CarryConfirmations(*earlier, plan);
    if (earlier->suite != plan.suite ||
        (scope.shards == 1 && earlier->request["source"] != plan.request["source"])) {
      ABSL_ASSIGN_OR_RETURN(const std::string copy, sweep.store().KeepCopyOfPlan());
      sweep.listener.Say(absl::StrCat(
          "warning: ", sweep.options.out,
          " held the report of another suite, which this one replaces. "
          "Its runs stay, its plan is kept as ",
          copy, ", and this, with the same --out, brings it back: ", earlier->command));
    }
  }
  return sweep.store().SavePlan(
      plan, scope.shards == 1 ? "" : absl::StrCat(scope.shard, "-of-", scope.shards));
}

}  // namespace ablate
