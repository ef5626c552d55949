#include "harness/sweep/preflight.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/amounts.h"
#include "base/files.h"
#include "harness/plan/ids.h"
#include "results/document/wording.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kCheckVersion = 1;
constexpr double kMaxStepsInACheck = 100;

struct StoredCheck : CheckResult {
  int64_t forced_at = 0;

  void VisitFields(auto& field) {
    CheckResult::VisitFields(field);
    field.Optional("forced_at", forced_at);
  }
};

std::string CheckPath(const Workers& workers, std::string_view id) {
  return absl::StrCat(workers.options().out, "/checks/", id, ".json");
}

void Apply(const absl::StatusOr<StoredCheck>& check,
           const std::vector<const Candidate*>& candidates, Study& study, Workers& workers) {
  for (const Candidate* candidate : candidates) {
    Row& row = study.rows[candidate->row->index];
    if (!check.ok()) {
      row.failure = absl::StrCat("in its checks: ", check.status().message());
    } else if (!check->failures.empty()) {
      row.status = PlanStatus::kInvalid;
      row.reason = absl::StrJoin(check->failures, "; ");
      workers.listener().Say(absl::StrCat(row.Name(), " is invalid: ", row.reason));
    } else if (candidate == &row.first()) {
      for (const std::string& note : check->notes) row.notes.push_back(Note::Inform("check", note));
    }
  }
}

absl::Status TakeSummary(const absl::StatusOr<Json>& answer, Candidate& candidate, Row& row) {
  if (answer.ok()) {
    ABSL_ASSIGN_OR_RETURN(candidate.summary, Decode<ModelSummary>(*answer));
    return absl::OkStatus();
  }
  const std::string_view cause = answer.status().message();
  if (absl::IsInvalidArgument(answer.status())) {
    const std::string_view headline = cause.substr(0, cause.find('\n'));
    return absl::InvalidArgumentError(
        absl::StrCat(headline, " (", row.Name(), ")", cause.substr(headline.size())));
  }
  candidate.summary.configuration = Json::Object{{"unbuilt", ToJson(candidate.config->model)}};
  candidate.summary.identity = HashOf({candidate.summary.configuration, row.Name()});
  const bool meaningless = absl::IsFailedPrecondition(answer.status());
  if (meaningless) row.status = PlanStatus::kNotApplicable;
  (meaningless ? row.reason : row.failure) = cause;
  return absl::OkStatus();
}

}  // namespace

absl::Status DescribeModels(Study& study, Workers& workers) {
  std::map<const Candidate*, absl::StatusOr<Json>> answers;
  for (Row& row : study.rows) {
    if (!workers.options().scope.confirm.empty() && !row.in_scope)
      row.status = PlanStatus::kNotApplicable;
    if (!row.trainable()) continue;
    for (const Candidate& candidate : row.candidates) {
      WorkerJob job = JobFor(study, workers.options(), "describe", candidate, 0);
      job.on_done = [&answers, &candidate](absl::StatusOr<Json> answer) {
        answers[&candidate] = std::move(answer);
      };
      workers.Submit(job);
    }
  }
  ABSL_RETURN_IF_ERROR(workers.pool().Run());
  for (Row& row : study.rows) {
    for (Candidate& candidate : row.candidates) {
      if (!answers.contains(&candidate)) continue;
      ABSL_RETURN_IF_ERROR(TakeSummary(answers[&candidate], candidate, row));
      candidate.timing_id = TimingId(candidate, workers.options().threads);
    }
    row.fingerprint = Fingerprint(row, study.suite.budget);
  }
  study.PassOnTroubles();
  return absl::OkStatus();
}

absl::Status RefuseOversized(const Study& study, Workers& workers) {
  const int64_t limit = workers.pool().options().memory_bytes;
  for (const Row* row : study.RowsToTrain()) {
    for (const Candidate& candidate : row->candidates) {
      const int64_t bytes = WorkerBytes(study, candidate);
      if (bytes <= limit) continue;
      const std::string advice =
          2 * WorkerBytes(study, Candidate()) > bytes
              ? absl::StrCat("the program and its data (", FormatBytes(study.data_bytes),
                             ") take most of it, so raise --memory-gb")
              : absl::StrCat(
                    "it has ", candidate.summary.parameters,
                    " parameters; make the model or the batch smaller, or raise training.shards");
      return absl::InvalidArgumentError(absl::StrCat(row->Name(), " needs about ",
                                                     FormatBytes(bytes), " of memory, and only ",
                                                     FormatBytes(limit), " may be used: ", advice));
    }
  }
  return absl::OkStatus();
}

std::map<std::string, std::vector<const Candidate*>> RecallChecks(Study& study, Workers& workers) {
  std::map<std::string, std::vector<const Candidate*>> checks;
  if (!workers.options().check) return checks;
  for (const Row* row : study.RowsToTrain()) {
    for (const Candidate& candidate : row->candidates)
      checks[CheckId(candidate)].push_back(&candidate);
  }
  std::erase_if(checks, [&](const auto& entry) {
    const auto check = DecodeDocument<StoredCheck>(
        ReadFile(CheckPath(workers, entry.first)).value_or(""), "check", kCheckVersion);
    if (!check.ok() || !check->failures.empty() || check->forced_at < workers.options().forced_at)
      return false;
    Apply(check, entry.second, study, workers);
    return true;
  });
  return checks;
}

absl::Status CheckModels(Study& study, Workers& workers) {
  const std::map<std::string, std::vector<const Candidate*>> checks = RecallChecks(study, workers);
  if (!checks.empty())
    workers.listener().Say(absl::StrCat("Checking ", Counted(std::ssize(checks), "model"), "."));
  int64_t done = 0;
  for (const auto& [id, candidates] : checks) {
    const Candidate& checked = *candidates.front();
    const Row& baseline = *checked.row->baseline;
    WorkerJob job = JobFor(study, workers.options(), "check", checked, kMaxStepsInACheck);
    job.request.Set("with_baseline",
                    baseline.trainable() &&
                        baseline.first().summary.model_identity != checked.summary.model_identity);
    job.on_done = [&](const absl::StatusOr<Json>& answer) {
      absl::StatusOr<StoredCheck> check =
          answer.ok() ? Decode<StoredCheck>(*answer) : answer.status();
      Apply(check, candidates, study, workers);
      workers.listener().OnStage("checking", ++done, std::ssize(checks));
      if (!check.ok()) return;
      check->forced_at = workers.options().forced_at;
      // If it cannot be kept it is only done again, and the records will tell of a full disk.
      WriteFileAtomically(CheckPath(workers, id),
                          NewDocument("check", kCheckVersion, Encode(*check)).Pretty() + "\n")
          .IgnoreError();
    };
    workers.Submit(job);
  }
  const absl::Status status = workers.pool().Run();
  study.PassOnTroubles();
  return status;
}

}  // namespace ablate
