#include "harness/judge/contender.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "harness/plan/ids.h"
#include "results/store/fields.h"

namespace ablate {

absl::StatusOr<const Row*> JudgedRow(const Study& study) {
  const ResolvedSuite& suite = study.suite;
  const Node& where = suite.keys.values();
  if (suite.variants.size() > 2)
    return where.Error(
        "the judge follows one model, and this suite has several variants; choose one with "
        "--variants");
  const Row& last = study.rows.back();
  const auto ends_a_chain = [](const Row& row) { return row.is_baseline() && !row.pretrains; };
  if (std::ranges::count_if(study.rows, ends_a_chain) > 1)
    return where.Error(
        "the judge follows one score, and this suite has several tasks or sizes; choose a task "
        "with --tasks");
  if (const Node& ref = last.first().config->ref; !ref.IsNull())
    return ref.Error("the judge takes the code as it stands, so its suite cannot have a ref");
  return last.status == PlanStatus::kPlanned ? &last : last.baseline;
}

absl::StatusOr<Contender> Contender::Open(const Try& entry, SweepOptions options,
                                          SweepListener& listener) {
  const std::string source = options.suite.source;  // the project may have moved
  ABSL_ASSIGN_OR_RETURN(options.suite, Decode<SuiteSnapshot>(entry.suite));
  options.suite.source = source;
  options.stored_tree = entry.tree;
  options.scope.only = entry.variant;
  Contender contender;
  ABSL_ASSIGN_OR_RETURN(contender.sweep_, Sweep::Open(std::move(options), listener));
  for (const Row& row : contender.sweep_->study().rows) {
    if (row.variant->name == entry.variant) contender.row_ = &row;
  }
  if (contender.row_ == nullptr)
    return absl::FailedPreconditionError("its suite has no variant " + entry.variant);
  ABSL_RETURN_IF_ERROR(contender.sweep_->study().runs_here);
  return contender;
}

std::string Contender::Code() const {
  const RowConfig& config = *row_->first().config;
  return HashOf({row_->fingerprint, config.auto_rate, Json::ArrayOf(config.learning_rates)});
}

absl::StatusOr<std::vector<RunRecord>> Contender::Train(const std::vector<int64_t>& seeds,
                                                        Try& entry) {
  LocalExecutor executor(*sweep_);
  ABSL_ASSIGN_OR_RETURN(
      const RowState state,
      sweep_->TrainOnly(*row_, seeds, {.learning_rate = entry.learning_rate, .tuned = entry.tuned},
                        executor));
  if (row_->status != PlanStatus::kPlanned)
    return std::vector{RunRecord{.status = RunStatus::kInvalid, .message = row_->reason}};
  std::vector<RunRecord> records;
  for (const RunRequest& run : state.chosen ? state.runs : state.tuning) {
    ABSL_ASSIGN_OR_RETURN(records.emplace_back(),
                          sweep_->workers().options().store().LoadRecord(run.id));
  }
  if (!state.chosen || records.empty()) {
    const auto bad = std::ranges::find_if(
        records, [](const RunRecord& record) { return record.status != RunStatus::kOk; });
    return std::vector{bad != records.end() ? *bad
                                            : RunRecord{.status = RunStatus::kFailed,
                                                        .message = "its pre-training failed"}};
  }
  entry.learning_rate = state.chosen->learning_rate;
  entry.tuned = state.chosen->candidate->config->tuned;
  return records;
}

}  // namespace ablate
