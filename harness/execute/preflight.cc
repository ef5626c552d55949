#include "harness/execute/preflight.h"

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

struct StoredCheck {
  std::vector<std::string> failures;
  std::vector<std::string> notes;
  int64_t forced_at = 0;

  void VisitFields(auto& field) {
    field("failures", failures);
    field("notes", notes);
    field.Optional("forced_at", forced_at);
  }
};

std::string CheckPath(const Sweep& sweep, std::string_view id) {
  return absl::StrCat(sweep.options.out, "/checks/", id, ".json");
}

void Apply(const absl::StatusOr<StoredCheck>& check,
           const std::vector<const Candidate*>& candidates, Sweep& sweep) {
  for (const Candidate* candidate : candidates) {
    Cell& cell = sweep.study.cells[candidate->cell->index];
    if (!check.ok()) {
      cell.failure = absl::StrCat("in its checks: ", check.status().message());
    } else if (!check->failures.empty()) {
      cell.status = CellStatus::kInvalid;
      cell.reason = absl::StrJoin(check->failures, "; ");
      sweep.listener.Say(absl::StrCat(cell.Name(), " is invalid: ", cell.reason));
    } else if (candidate == &cell.first()) {
      cell.notes.insert(cell.notes.end(), check->notes.begin(), check->notes.end());
    }
  }
}

absl::Status TakeSummary(const absl::StatusOr<Json>& answer, Candidate& candidate, Cell& cell) {
  if (answer.ok()) {
    ABSL_ASSIGN_OR_RETURN(candidate.summary, Decode<ModelSummary>(*answer));
    return absl::OkStatus();
  }
  const std::string_view cause = answer.status().message();
  if (absl::IsInvalidArgument(answer.status())) {
    const std::string_view headline = cause.substr(0, cause.find('\n'));
    return absl::InvalidArgumentError(
        absl::StrCat(headline, " (", cell.Name(), ")", cause.substr(headline.size())));
  }
  candidate.summary.model =
      Json::Object{{"unbuilt", ToJson(candidate.setup->model, JsonForm::kForIds)}};
  const bool meaningless = absl::IsFailedPrecondition(answer.status());
  if (meaningless) cell.status = CellStatus::kNotApplicable;
  (meaningless ? cell.reason : cell.failure) = cause;
  return absl::OkStatus();
}

}  // namespace

absl::Status DescribeModels(Sweep& sweep) {
  std::map<const Candidate*, absl::StatusOr<Json>> answers;
  for (Cell& cell : sweep.study.cells) {
    if (!sweep.options.scope.confirm.empty() && !sweep.scheduler.policy().Covers(cell))
      cell.status = CellStatus::kNotApplicable;
    if (!cell.trainable()) continue;
    for (const Candidate& candidate : cell.candidates) {
      WorkerJob job = JobFor(sweep.study, sweep.options, "describe", candidate, 0);
      job.on_done = [&answers, &candidate](absl::StatusOr<Json> answer) {
        answers[&candidate] = std::move(answer);
      };
      sweep.workers->Submit(job);
    }
  }
  ABSL_RETURN_IF_ERROR(sweep.workers->pool().Run());
  for (Cell& cell : sweep.study.cells) {
    for (Candidate& candidate : cell.candidates) {
      if (!answers.contains(&candidate)) continue;
      ABSL_RETURN_IF_ERROR(TakeSummary(answers[&candidate], candidate, cell));
      candidate.timing_id = TimingId(candidate, sweep.options.threads);
    }
    cell.fingerprint = Fingerprint(cell, sweep.study.suite.budget);
  }
  sweep.study.PassOnTroubles();
  return absl::OkStatus();
}

absl::Status RefuseOversized(Sweep& sweep) {
  const int64_t limit = sweep.workers->pool().options().memory_bytes;
  for (const Cell* cell : sweep.CoveredCells()) {
    for (const Candidate& candidate : cell->candidates) {
      const int64_t bytes = WorkerBytes(sweep.study, candidate);
      if (bytes <= limit) continue;
      const std::string advice =
          2 * WorkerBytes(sweep.study, Candidate()) > bytes
              ? absl::StrCat("the program and its data (", FormatBytes(sweep.study.data_bytes),
                             ") take most of it, so raise --memory-gb")
              : absl::StrCat(
                    "it has ", candidate.summary.parameters,
                    " parameters; make the model or the batch smaller, or raise training.shards");
      return absl::InvalidArgumentError(absl::StrCat(cell->Name(), " needs about ",
                                                     FormatBytes(bytes), " of memory, and only ",
                                                     FormatBytes(limit), " may be used: ", advice));
    }
  }
  return absl::OkStatus();
}

std::map<std::string, std::vector<const Candidate*>> RecallChecks(Sweep& sweep) {
  std::map<std::string, std::vector<const Candidate*>> checks;
  if (!sweep.options.check) return checks;
  for (const Cell* cell : sweep.CoveredCells()) {
    for (const Candidate& candidate : cell->candidates)
      checks[CheckId(candidate)].push_back(&candidate);
  }
  std::erase_if(checks, [&](const auto& entry) {
    const auto check = DecodeDocument<StoredCheck>(
        ReadFile(CheckPath(sweep, entry.first)).value_or(""), "check", kCheckVersion);
    if (!check.ok() || !check->failures.empty() || check->forced_at < sweep.options.forced_at)
      return false;
    Apply(check, entry.second, sweep);
    return true;
  });
  return checks;
}

absl::Status CheckModels(Sweep& sweep) {
  const std::map<std::string, std::vector<const Candidate*>> checks = RecallChecks(sweep);
  if (!checks.empty())
    sweep.listener.Say(absl::StrCat("Checking ", Counted(std::ssize(checks), "model"), "."));
  int64_t done = 0;
  for (const auto& [id, candidates] : checks) {
    const Candidate& checked = *candidates.front();
    const Cell& baseline = *checked.cell->baseline;
    WorkerJob job = JobFor(sweep.study, sweep.options, "check", checked, kMaxStepsInACheck);
    job.request.Set("with_baseline", baseline.trainable() &&
                                         baseline.first().summary.model != checked.summary.model);
    job.on_done = [&](const absl::StatusOr<Json>& answer) {
      absl::StatusOr<StoredCheck> check =
          answer.ok() ? Decode<StoredCheck>(*answer) : answer.status();
      Apply(check, candidates, sweep);
      sweep.listener.OnStage("checking", ++done, std::ssize(checks));
      if (!check.ok()) return;
      check->forced_at = sweep.options.forced_at;
      // If it cannot be kept it is only done again, and the records will tell of a full disk.
      WriteFileAtomically(CheckPath(sweep, id),
                          NewDocument("check", kCheckVersion, Encode(*check)).Pretty() + "\n")
          .IgnoreError();
    };
    sweep.workers->Submit(job);
  }
  const absl::Status status = sweep.workers->pool().Run();
  sweep.study.PassOnTroubles();
  return status;
}

}  // namespace ablate
