#include "harness/sweep/cluster.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <span>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/files.h"
#include "harness/run/stopwatch.h"
#include "harness/sweep/identity.h"
#include "harness/sweep/interrupt.h"
#include "harness/sweep/slurm.h"
#include "harness/sweep/step_times.h"
#include "harness/sweep/subprocess.h"
#include "harness/sweep/survey.h"
#include "harness/sweep/sweep.h"
#include "harness/sweep/training.h"
#include "results/document/wording.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr int kMostRounds = 3;          // of submitting the runs whose jobs were lost
constexpr int kMostFailedQueries = 10;  // in a row
constexpr double kMostPollSeconds = 30;
constexpr std::string_view kScript = "#!/bin/sh\nexec \"$@\"\n";
constexpr std::string_view kFinishedSuffix =
    ".finished";  // of the last job's file, once it has run

// Jobs run a copy, so that the user may rebuild while they wait. An installed program finds its
// libraries beside it, so that its copy does not start, and it runs where it is.
std::string PinProgram(const std::string& folder) {
  std::error_code error;
  std::string copy = folder + "/ablate";
  if (fs::copy_file("/proc/self/exe", copy, error) && OutputOf({copy, "--version"}).ok())
    return copy;
  fs::remove(copy, error);
  return fs::read_symlink("/proc/self/exe", error);
}

// The same for commands that want the same runs.
std::string StudyKey(Sweep& sweep) {
  const SweepRequest& request = sweep.study().request;
  std::string text = absl::StrCat(SnapshotToJson(request.suite).Compact(), request.shard.index, "/",
                                  request.shard.count, " ", request.confirmation.seeds);
  for (const size_t row : sweep.rows()) text += sweep.study().rows[row].cell.fingerprint;
  return HashId(text);
}

class Submitter {
 public:
  Submitter(Sweep& sweep, const std::vector<std::string>& sbatch_options, int64_t array_limit)
      : sweep_(sweep),
        sbatch_options_(sbatch_options),
        array_limit_(array_limit),
        root_(fs::absolute(sweep.study().request.out) / "slurm"),
        ids_path_(absl::StrCat(root_, "/", StudyKey(sweep), ".jobs")) {}

  // Waits for the jobs of an earlier command for the same study, if any are left.
  absl::Status Rejoin() {
    ids_ = absl::StrSplit(ReadFile(ids_path_).value_or(""), ' ', absl::SkipEmpty());
    return Watch();
  }

  absl::Status Submit(const std::vector<Goal>& goals, bool needs_budget) {
    ids_.clear();
    folder_ = absl::StrCat(root_, "/",
                           absl::FormatTime("%Y%m%d-%H%M%E6S", absl::Now(), absl::UTCTimeZone()));
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(folder_ + "/job.sh", kScript));
    program_ = PinProgram(folder_);
    absl::Status status = SubmitStages(goals, needs_budget);
    if (!status.ok()) {
      CancelSlurmJobs(ids_);
      return status;
    }
    sweep_.progress().Say(absl::StrCat("Submitted Slurm jobs ", absl::StrJoin(ids_, " "),
                                       ". Their logs go to ", folder_, "."));
    return absl::OkStatus();
  }

  absl::Status Watch() {
    const Stopwatch stopwatch;
    int64_t left = 0;
    for (int failures = 0; !ids_.empty();) {
      absl::StatusOr<std::map<std::string, int64_t>> queued = QueuedSlurmJobs();
      failures = queued.ok() ? 0 : failures + 1;
      if (failures == kMostFailedQueries) return queued.status();
      if (queued.ok()) {
        int64_t now_left = 0;
        for (const std::string& id : ids_) now_left += (*queued)[id];
        ShowProgress(std::exchange(left, now_left), now_left);
        if (left == 0) break;
      }
      const double pause = std::clamp(stopwatch.seconds() / 20, 1.0, kMostPollSeconds);
      for (const Stopwatch paused; paused.seconds() < pause;
           absl::SleepFor(absl::Milliseconds(100))) {
        if (!Interrupted()) continue;
        return absl::CancelledError(
            absl::StrCat("the jobs go on. The same command waits for them again, and `scancel ",
                         absl::StrJoin(ids_, " "), "` ends them"));
      }
    }
    sweep_.progress().EraseBar();
    std::error_code ignored;
    fs::remove(ids_path_, ignored);
    if (!folder_.empty()) fs::remove(folder_ + "/ablate", ignored);
    return absl::OkStatus();
  }

  // If it did not, the user cancelled the whole sweep.
  bool LastJobRan() const {
    std::error_code error;
    return fs::exists(absl::StrCat(last_file_, kFinishedSuffix), error);
  }

 private:
  absl::Status SubmitStages(const std::vector<Goal>& goals, bool needs_budget) {
    std::map<int64_t, std::vector<Goal>> stages;
    for (const Goal& goal : goals) stages[StageOf(sweep_.study().grid, goal)].push_back(goal);
    if (needs_budget) {
      ABSL_RETURN_IF_ERROR(SubmitJob("budget", {}, {}));
    }
    for (const auto& [stage, members] : stages) {
      const std::vector<std::string> earlier = ids_;
      for (std::span<const Goal> rest = members; !rest.empty();) {
        const std::span<const Goal> array = rest.first(std::min<size_t>(rest.size(), array_limit_));
        ABSL_RETURN_IF_ERROR(SubmitJob("train", array, earlier));
        rest = rest.subspan(array.size());
      }
    }
    return SubmitJob("report", {}, ids_);
  }

  absl::Status SubmitJob(std::string_view part, std::span<const Goal> goals,
                         std::vector<std::string> after) {
    SweepRequest request = sweep_.study().request;
    request.out = fs::absolute(request.out);
    request.jobs = 1;
    Json::Array listed;
    for (const Goal& goal : goals) {
      listed.emplace_back(Json::Object{
          {"row", goal.row}, {"kind", static_cast<int>(goal.kind)}, {"number", goal.number}});
    }
    last_file_ = absl::StrCat(folder_, "/", ids_.size() + 1, "-", part, ".json");
    const Json description =
        Json::Object{{"part", part}, {"request", RequestToJson(request)}, {"goals", listed}};
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(last_file_, description.Compact()));

    SlurmJob job{.options = {absl::StrCat("--job-name=ablate-", part),
                             absl::StrCat("--cpus-per-task=", request.threads), "--requeue",
                             "--open-mode=append",
                             absl::StrCat("--output=", absl::StrReplaceAll(folder_, {{"%", "%%"}}),
                                          goals.empty() ? "/%j.log" : "/%A_%a.log")},
                 .script = folder_ + "/job.sh",
                 .arguments = {program_, "worker", last_file_},
                 .array_size = std::ssize(goals),
                 .after = std::move(after)};
    job.options.insert(job.options.end(), sbatch_options_.begin(), sbatch_options_.end());
    ABSL_ASSIGN_OR_RETURN(std::string id, SubmitSlurmJob(job));
    ids_.push_back(std::move(id));
    return WriteFileAtomically(ids_path_, absl::StrJoin(ids_, " "));
  }

  void ShowProgress(int64_t were_left, int64_t left) const {
    Progress& progress = sweep_.progress();
    if (were_left == 0 && left > 0) {
      progress.Say(
          absl::StrCat("Waiting for ", Counted(left, "job"), "; Ctrl-C leaves them running."));
      progress.Begin("on Slurm", left, static_cast<double>(left));
    }
    for (int64_t job = left; job < were_left; ++job) progress.FinishJob();
    if (were_left > 0) progress.Advance(static_cast<double>(were_left - left));
  }

  Sweep& sweep_;
  const std::vector<std::string>& sbatch_options_;
  int64_t array_limit_;
  std::string root_;
  std::string ids_path_;

  // Of the latest submission.
  std::vector<std::string> ids_;
  std::string folder_;
  std::string program_;
  std::string last_file_;
};

absl::Status TrainGoal(SweepRequest request, const Goal& goal) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Sweep> sweep, Sweep::Open(std::move(request), goal));
  absl::Status prepared = sweep->Prepare();
  if (absl::IsCancelled(prepared)) return prepared;
  if (!prepared.ok()) sweep->study().rows[goal.row].failure = prepared.message();  // for the report
  Agenda agenda = sweep->NewAgenda(Agenda::Failures::kRetry);
  ABSL_RETURN_IF_ERROR(
      TrainAgenda(sweep->study(), agenda, sweep->crew(), sweep->progress(), [] {}));
  return agenda.failures() == 0 ? prepared : absl::AbortedError("a run failed");
}

absl::StatusOr<Goal> GoalOfThisElement(const std::vector<JsonFields>& goals) {
  const char* const index_text = std::getenv("SLURM_ARRAY_TASK_ID");
  size_t index = 0;
  if (index_text == nullptr || !absl::SimpleAtoi(index_text, &index) || index >= goals.size()) {
    return absl::InvalidArgumentError("SLURM_ARRAY_TASK_ID names no goal of this job");
  }
  return Goal{.row = static_cast<size_t>(goals[index].Integer("row")),
              .kind = static_cast<Goal::Kind>(goals[index].Integer("kind")),
              .number = goals[index].Integer("number")};
}

}  // namespace

absl::Status RunSweepOnSlurm(SweepRequest request, const std::vector<std::string>& sbatch_options) {
  ABSL_ASSIGN_OR_RETURN(const int64_t array_limit, SlurmArrayLimit());
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Sweep> sweep, Sweep::Open(std::move(request)));
  Study& study = sweep->study();
  ABSL_RETURN_IF_ERROR(sweep->CreateFolder());
  ABSL_RETURN_IF_ERROR(CheckRows(sweep->rows(), study, sweep->crew(), sweep->progress()));
  Submitter submitter(*sweep, sbatch_options, array_limit);
  ABSL_RETURN_IF_ERROR(submitter.Rejoin());

  for (int round = 0;; ++round) {
    const bool needs_budget = !AssignSteps(sweep->rows(), study).empty();
    Agenda agenda =
        sweep->NewAgenda(round == 0 ? Agenda::Failures::kRetry : Agenda::Failures::kAccept);
    const std::vector<Goal> goals = agenda.OpenGoals();
    if (round == 0) {
      sweep->Announce(agenda);
      if (goals.empty() && UntimedGroups(sweep->RowsToTime(agenda), study, true).empty())
        return sweep->Conclude(agenda);
    } else if (goals.empty() || round == kMostRounds || !submitter.LastJobRan()) {
      return sweep->Conclude(agenda);
    } else {
      sweep->progress().Say("Some jobs ended without a result; submitting their runs again.");
    }
    ABSL_RETURN_IF_ERROR(sweep->SavePlan(agenda));
    ABSL_RETURN_IF_ERROR(submitter.Submit(goals, needs_budget));
    ABSL_RETURN_IF_ERROR(submitter.Watch());
  }
}

absl::Status RunSlurmJob(const std::string& path) {
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  ABSL_ASSIGN_OR_RETURN(const Json description, Json::Parse(text));
  ABSL_ASSIGN_OR_RETURN(SweepRequest request, RequestFromJson(description["request"]));
  if (description["part"] == "train") {
    absl::Status status;
    ABSL_ASSIGN_OR_RETURN(const Goal goal,
                          GoalOfThisElement(JsonFields(description, status).Objects("goals")));
    ABSL_RETURN_IF_ERROR(status);
    return TrainGoal(std::move(request), goal);
  }
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Sweep> sweep, Sweep::Open(std::move(request)));
  if (description["part"] == "budget") return sweep->Prepare();

  RecallChecks(sweep->rows(), sweep->study());
  Agenda agenda = sweep->NewAgenda(Agenda::Failures::kAccept);
  ABSL_RETURN_IF_ERROR(
      TimeRows(sweep->RowsToTime(agenda), sweep->study(), sweep->crew(), sweep->progress()));
  ABSL_RETURN_IF_ERROR(WriteFileAtomically(absl::StrCat(path, kFinishedSuffix), ""));
  return sweep->Conclude(agenda);
}

}  // namespace ablate
