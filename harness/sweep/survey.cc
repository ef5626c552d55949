#include "harness/sweep/survey.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "harness/sweep/amounts.h"
#include "harness/sweep/identity.h"
#include "results/document/wording.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kCheckVersion = 1;
constexpr double kMostStepsInACheck = 100;

absl::Status TakeDescription(const absl::StatusOr<Json>& answer, size_t index, Study& study) {
  StudyRow& row = study.rows[index];
  if (absl::IsFailedPrecondition(answer.status())) {
    row.cell.status = CellStatus::kNotApplicable;
    row.cell.reason = answer.status().message();
  } else if (absl::IsInvalidArgument(answer.status())) {
    return absl::InvalidArgumentError(
        absl::StrCat(answer.status().message(), " (", study.grid.Name(index), ")"));
  } else if (!answer.ok()) {
    row.failure = answer.status().message();
  }
  if (!answer.ok()) {
    row.model = Json::Object{{"unbuilt", ToJson(study.grid.setup(index).model)}};
    return absl::OkStatus();
  }
  absl::Status status;
  const JsonFields fields(*answer, status);
  const TaskInfo& task = study.task(index);
  row.model = fields.Raw("model");
  row.source_hashes = fields.TextMap("source_hashes");
  row.peak_bytes = fields.Integer("peak_bytes");
  row.cell.parameters = fields.Integer("parameters");
  row.cell.flops_per_step = fields.Real("flops_per_step");
  row.cell.notes = fields.Texts("notes");
  row.cell.untrained_positions =
      fields.Flag("position_tables") && task.shape.max_length > task.training_length;
  return status;
}

// A row cannot be trained if its pre-training cannot.
void PassOnTroubles(const std::vector<size_t>& rows, Study& study) {
  for (const size_t index : rows) {
    const std::optional<size_t> source_index = study.grid.pretraining(index);
    StudyRow& row = study.rows[index];
    if (!source_index || !row.trainable()) continue;
    const StudyRow& source = study.rows[*source_index];
    const std::string prefix = absl::StrCat("in pre-training on ", source.cell.task, ": ");
    row.cell.status = source.cell.status;
    if (!source.cell.reason.empty()) row.cell.reason = prefix + source.cell.reason;
    if (!source.failure.empty()) row.failure = prefix + source.failure;
  }
}

std::string CheckPath(const Study& study, std::string_view id) {
  return absl::StrCat(study.request.out, "/checks/", id, ".json");
}

// False if `result` is malformed.
bool ApplyCheck(const Json& result, const std::vector<size_t>& rows, Study& study) {
  absl::Status status;
  const JsonFields fields(result, status);
  const std::vector<std::string> failures = fields.Texts("failures");
  const std::vector<std::string> notes = fields.Texts("notes");
  if (!status.ok()) return false;
  for (const size_t row : rows) {
    PlanCell& cell = study.rows[row].cell;
    cell.notes.insert(cell.notes.end(), notes.begin(), notes.end());
    if (failures.empty()) continue;
    cell.status = CellStatus::kInvalid;
    cell.reason = absl::StrJoin(failures, "; ");
  }
  return true;
}

// Applies the kept results. Returns the other checks, each with the rows that share it.
std::map<std::string, std::vector<size_t>> RecallOrList(const std::vector<size_t>& rows,
                                                        bool redo_failures, Study& study) {
  std::map<std::string, std::vector<size_t>> checks;
  for (const size_t row : rows) {
    if (study.request.check && study.rows[row].trainable())
      checks[CheckId(study, row)].push_back(row);
  }
  std::erase_if(checks, [&](const auto& check) {
    const std::string text = ReadFile(CheckPath(study, check.first)).value_or("");
    const Json kept = ParseDocument(text, "check", kCheckVersion).value_or(Json());
    if (redo_failures && kept["failures"] != Json::Array{}) return false;
    return kept["forced_at"].integer() >= study.request.forced_at &&
           ApplyCheck(kept, check.second, study);
  });
  return checks;
}

void TakeCheck(const absl::StatusOr<Json>& answer, const std::string& id,
               const std::vector<size_t>& rows, Study& study) {
  if (!answer.ok()) {
    for (const size_t row : rows)
      study.rows[row].failure = absl::StrCat("in its checks: ", answer.status().message());
    return;
  }
  ApplyCheck(*answer, rows, study);
  Json document = NewDocument("check", kCheckVersion, *answer->object());
  document.Set("forced_at", study.request.forced_at);
  // If it cannot be kept it is only done again, and the records will tell of a full disk.
  WriteFileAtomically(CheckPath(study, id), document.Pretty() + "\n").IgnoreError();
}

}  // namespace

absl::Status DescribeRows(const std::vector<size_t>& rows, Study& study, Crew& crew) {
  std::map<size_t, absl::StatusOr<Json>> answers;
  for (const size_t row : rows) {
    crew.Send(
        {.name = "describe", .row = row, .on_done = [&answers, row](absl::StatusOr<Json> answer) {
           answers[row] = std::move(answer);
         }});
  }
  ABSL_RETURN_IF_ERROR(crew.Wait());
  for (const auto& [row, answer] : answers) {
    ABSL_RETURN_IF_ERROR(TakeDescription(answer, row, study));
    study.rows[row].cell.fingerprint = Fingerprint(study, row);
    study.rows[row].cell.timing_id = TimingId(study, row, study.request.threads);
  }
  PassOnTroubles(rows, study);
  return absl::OkStatus();
}

absl::Status RefuseOversized(const std::vector<size_t>& rows, const Study& study,
                             const Crew& crew) {
  const auto largest =
      std::ranges::max_element(rows, {}, [&](size_t row) { return study.WorkerBytes(row); });
  if (largest == rows.end() || study.WorkerBytes(*largest) <= crew.memory_bytes())
    return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      study.grid.Name(*largest), " needs about ", FormatBytes(study.WorkerBytes(*largest)),
      " of memory for its ", study.rows[*largest].cell.parameters, " parameters, and only ",
      FormatBytes(crew.memory_bytes()),
      " may be used; make the model or the batch smaller, or raise training.shards"));
}

absl::Status CheckRows(const std::vector<size_t>& rows, Study& study, Crew& crew,
                       Progress& progress) {
  const std::map<std::string, std::vector<size_t>> checks = RecallOrList(rows, true, study);
  if (!checks.empty())
    progress.Say(absl::StrCat("Checking ", Counted(std::ssize(checks), "model"), "."));
  progress.Begin("checking", std::ssize(checks), static_cast<double>(checks.size()));
  for (const auto& [id, sharers] : checks) {
    const size_t row = sharers.front();
    const size_t baseline = study.grid.baseline(row);
    const bool with_baseline =
        study.rows[baseline].trainable() && study.rows[baseline].model != study.rows[row].model;
    crew.Send({.name = "check",
               .row = row,
               .details = {{"with_baseline", with_baseline}},
               .quiet_steps = kMostStepsInACheck,
               .on_done = [&](const absl::StatusOr<Json>& answer) {
                 TakeCheck(answer, id, sharers, study);
                 progress.FinishJob();
                 progress.Advance(1);
               }});
  }
  ABSL_RETURN_IF_ERROR(crew.Wait());
  PassOnTroubles(rows, study);
  return absl::OkStatus();
}

std::vector<size_t> RecallChecks(const std::vector<size_t>& rows, Study& study) {
  std::vector<size_t> missing;
  for (const auto& [id, sharers] : RecallOrList(rows, false, study))
    missing.push_back(sharers.front());
  PassOnTroubles(rows, study);
  return missing;
}

}  // namespace ablate
