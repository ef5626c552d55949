#include "results/analysis/row_loader.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/stats/descriptive.h"

namespace ablate {
namespace {

void ReadOutcome(RunRecord record, const PlanTask& task, SplitScores RunRecord::* split,
                 RunResult& result) {
  result.scores = std::move(record.*split);
  result.curve = std::move(record.curve);
  result.traces = std::move(record.traces);
  result.scored_at_best = record.scored_step.has_value();
  result.steps = record.steps;
  result.peak_bytes = record.peak_bytes;
  result.seconds = record.training_seconds + record.evaluation_seconds;
  const auto score = result.scores.metrics.find(task.metric);
  const bool scored = score != result.scores.metrics.end();
  if (record.status == RunStatus::kInvalid) {
    result.status = RowStatus::kInvalid;
    result.detail = record.message;
  } else if (record.status == RunStatus::kFailed || (record.status == RunStatus::kOk && !scored)) {
    result.status = RowStatus::kFailed;
    result.detail = record.status == RunStatus::kFailed
                        ? record.message
                        : absl::StrCat("its record has no ", task.metric);
  } else if (record.status == RunStatus::kDiverged || !std::isfinite(score->second)) {
    result.status = RowStatus::kDiverged;
    result.detail = absl::StrCat("at step ", record.steps);
  } else {
    result.status = RowStatus::kOk;
    result.score = score->second;
  }
}

const RunResult* FirstWith(const std::vector<RunResult>& runs, RowStatus status) {
  const auto found = std::ranges::find(runs, status, &RunResult::status);
  return found == runs.end() ? nullptr : &*found;
}

// For a row with no reporting runs: tuning is under way, or no rate worked.
void SetStatusFromTuning(ReportRow& row) {
  const std::vector<RunResult>& runs = row.tuning.runs;
  row.status = RowStatus::kPending;
  if (const RunResult* failed = FirstWith(runs, RowStatus::kFailed)) {
    row.status = RowStatus::kFailed;
    const bool others_ran = !failed->tuned.empty() && FirstWith(runs, RowStatus::kOk) != nullptr;
    row.detail = absl::StrCat(
        "while tuning", failed->tuned.empty() ? "" : " at ",
        absl::StrJoin(failed->tuned, " ", absl::PairFormatter("=")), ": ", failed->detail,
        others_ran
            ? "; take that value out of `tune`, or report NaN as the score where training blows up"
            : "");
  } else if (runs.empty() || FirstWith(runs, RowStatus::kPending) ||
             FirstWith(runs, RowStatus::kOk)) {
    row.detail = "its tuning is not over";
  } else {
    row.status = RowStatus::kDiverged;
    row.detail = row.tuning.runs.front().tuned.empty() ? "at every learning rate tried"
                                                       : "at every setting tried";
  }
}

// Seeds of a round that is under way are no evidence yet: no look was planned there.
void DropUnfinishedRound(std::span<const int64_t> rounds, ReportRow& row) {
  const int64_t finished =
      std::ranges::find(row.runs, RowStatus::kPending, &RunResult::status) - row.runs.begin();
  const auto beyond = std::ranges::upper_bound(rounds, finished);
  if (finished == std::ssize(row.runs) || beyond == rounds.begin() ||
      FirstWith(row.runs, RowStatus::kFailed))
    return;
  row.runs.resize(*std::prev(beyond));
  row.mid_round = true;
}

void SetStatusFromRuns(ReportRow& row) {
  row.status = RowStatus::kOk;
  const RunResult* failed = FirstWith(row.runs, RowStatus::kInvalid);
  if (failed == nullptr) failed = FirstWith(row.runs, RowStatus::kFailed);
  if (failed != nullptr) {
    row.status = failed->status;
    row.detail = absl::StrCat("seed ", failed->seed, ": ", failed->detail);
  } else if (const int64_t missing =
                 std::ranges::count(row.runs, RowStatus::kPending, &RunResult::status)) {
    row.status = RowStatus::kPending;
    row.detail = absl::StrCat(missing, " of ", row.runs.size(), " seeds to go");
  } else if (FirstWith(row.runs, RowStatus::kDiverged)) {
    std::vector<std::string> seeds;
    seeds.reserve(row.runs.size());
    for (const RunResult& run : row.runs) {
      seeds.push_back(run.score ? absl::StrCat("seed ", run.seed, " scored ", *run.score)
                                : absl::StrCat("seed ", run.seed, " stopped ", run.detail));
    }
    row.status = RowStatus::kDiverged;
    row.detail = absl::StrJoin(seeds, ", ");
  }
}

int64_t LongestRun(const ReportRow& row) {
  int64_t longest = 0;
  for (const RunResult& run : row.runs) longest = std::max(longest, run.score ? run.steps : 0);
  return longest;
}

}  // namespace

void FailShortRuns(ReportTable& table) {
  constexpr std::string_view kRemedy =
      "; if lengths may differ, give the task `equal_lengths: false`";
  const int64_t usual = table.Baseline() != nullptr ? LongestRun(*table.Baseline()) : 0;
  for (ReportRow& row : table.rows) {
    const int64_t longest = std::max(usual, LongestRun(row));
    if (usual > 0 && table.task.StopsShort(usual, longest)) {
      row.notes.push_back(
          Note::Withhold("unequal_lengths",
                         absl::StrCat("its runs go on to step ", longest, " and the baseline's to ",
                                      usual, ", so there is no verdict", kRemedy)));
    }
    for (RunResult& run : row.runs) {
      if (!run.score || !table.task.StopsShort(run.steps, longest)) continue;
      run.score.reset();
      run.status = RowStatus::kFailed;
      run.detail =
          absl::StrCat("it ended at step ", run.steps, ", and others at ", longest, kRemedy);
      if (row.status != RowStatus::kInvalid) SetStatusFromRuns(row);
    }
  }
}

RowLoader::RowLoader(std::span<const std::string> folders, const StoredPlan& plan, Report& report)
    : stores_(folders.begin(), folders.end()), rounds_(plan.rounds), report_(report) {
  LoadTimings(plan);
}

// Keeps the timings of the one machine type and thread count that covers the most rows.
void RowLoader::LoadTimings(const StoredPlan& plan) {
  std::set<std::string> ids;
  for (const PlanRow& planned : plan.rows) ids.insert(planned.timing_id);
  std::map<std::pair<std::string, int64_t>, std::map<std::string, StepTiming>> by_type;
  std::set<std::string> timed;
  for (const std::string& id : ids) {
    for (const ResultStore& store : stores_) {
      for (const StepTiming& timing : store.LoadTimings(id)) {
        by_type[{timing.machine.Type(), timing.threads}].emplace(id, timing);
        timed.insert(id);
      }
    }
  }
  for (auto& [type, timings] : by_type) {
    if (timings.size() <= timings_.size()) continue;
    timings_ = std::move(timings);
    std::tie(report_.timing_machine, report_.timing_threads) = type;
  }
  if (timings_.size() < timed.size()) {
    report_.warnings.push_back(absl::StrCat(
        "step times come from ", report_.timing_machine, " alone; those taken only on another ",
        "machine type or thread count are left out (", timed.size() - timings_.size(), ")"));
  }
}

// A failed record gives way to one that another folder finished.
std::optional<RunRecord> RowLoader::FindRecord(const std::string& id) {
  std::optional<RunRecord> found;
  for (const ResultStore& store : stores_) {
    absl::StatusOr<RunRecord> record = store.LoadRecord(id);
    if (record.ok()) {
      found = *std::move(record);
      if (found->status != RunStatus::kFailed) break;
    } else if (!absl::IsNotFound(record.status())) {
      report_.warnings.push_back(
          absl::StrCat(record.status().message(), "; running the suite again replaces it"));
    }
  }
  return found;
}

std::vector<RunResult> RowLoader::LoadRuns(const std::vector<PlanRun>& runs, const PlanTask& task,
                                           SplitScores RunRecord::* split, Json& configuration) {
  std::vector<RunResult> results;
  for (const PlanRun& run : runs) {
    results.push_back(
        {.id = run.id, .seed = run.seed, .learning_rate = run.learning_rate, .tuned = run.tuned});
    std::optional<RunRecord> record = FindRecord(run.id);
    if (!record) continue;
    if (record->status != RunStatus::kFailed) {
      report_.machines.insert(absl::StrCat(record->machine.Type(), ", ", record->machine.cores,
                                           " cores, ", record->machine.system));
      for (const auto& [name, version] : record->versions) report_.versions[name].insert(version);
    }
    if (!record->configuration.is_null()) configuration = std::move(record->configuration);
    ReadOutcome(*std::move(record), task, split, results.back());
  }
  std::ranges::stable_sort(results, {}, &RunResult::seed);
  return results;
}

ReportRow RowLoader::RowWithoutRuns(const PlanRow& planned) const {
  ReportRow row{.variant = planned.variant,
                .is_baseline = planned.variant == report_.baseline,
                .notes = planned.notes,
                .untrained_positions = planned.untrained_positions,
                .parameters = planned.parameters,
                .table_parameters = planned.table_parameters,
                .flops_per_step = planned.flops_per_step,
                .steps = planned.steps,
                .tokens_per_step = planned.tokens_per_step,
                .learning_rate = planned.learning_rate,
                .tuned = planned.tuned};
  row.tuning.rate_was_tuned = std::ranges::any_of(planned.tuning, [&](const PlanRun& run) {
    return run.learning_rate != planned.learning_rate;
  });
  if (const auto timing = timings_.find(planned.timing_id); timing != timings_.end()) {
    row.step_ms_repetitions = timing->second.step_ms;
    row.step_ms = MedianOf(row.step_ms_repetitions);
  }
  return row;
}

// On the seeds of the row's own runs.
void RowLoader::LoadBorrowed(const PlanRow& planned, const PlanTask& task, ReportRow& row) {
  Json unused;
  for (const auto& [lender, runs] : planned.borrowed) {
    SeedScores& scores = row.borrowed[lender];
    for (const RunResult& run : LoadRuns(runs, task, &RunRecord::test, unused)) {
      if (row.RunOfSeed(run.seed) == nullptr) continue;
      if (run.status != RowStatus::kOk && run.status != RowStatus::kDiverged) break;
      scores[run.seed] = run.score.value_or(WorstScore(task.higher_is_better));
    }
  }
}

ReportRow RowLoader::Screened(const PlanRow& planned, const PlanTask& task) {
  ReportRow row = RowWithoutRuns(planned);
  if (planned.status != PlanStatus::kPlanned) {
    row.status =
        planned.status == PlanStatus::kInvalid ? RowStatus::kInvalid : RowStatus::kNotApplicable;
    row.detail = planned.reason;
    row.in_family = false;
    return row;
  }
  row.tuning.runs = LoadRuns(planned.tuning, task, &RunRecord::validation, row.configuration);

  std::ranges::stable_sort(row.tuning.runs, {}, &RunResult::learning_rate);
  row.runs = LoadRuns(planned.runs, task, &RunRecord::test, row.configuration);
  row.attempt = planned.attempt;
  LoadBorrowed(planned, task, row);
  const RunResult* invalid = FirstWith(row.tuning.runs, RowStatus::kInvalid);
  if (invalid == nullptr) invalid = FirstWith(row.runs, RowStatus::kInvalid);
  if (invalid != nullptr) {
    row.status = RowStatus::kInvalid;
    row.detail = invalid->detail;
  } else if (row.runs.empty()) {
    SetStatusFromTuning(row);
  } else {
    DropUnfinishedRound(rounds_, row);
    SetStatusFromRuns(row);
  }
  return row;
}

ReportRow RowLoader::Confirmed(const PlanRow& planned, const PlanTask& task) {
  ReportRow row = RowWithoutRuns(planned);
  row.runs = LoadRuns(planned.confirmation, task, &RunRecord::test, row.configuration);

  row.attempt = planned.confirmation_attempt;
  LoadBorrowed(planned, task, row);
  SetStatusFromRuns(row);
  return row;
}

}  // namespace ablate
