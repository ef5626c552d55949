#include "harness/execute/slurm_executor.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "base/files.h"
#include "base/process/folder_locks.h"
#include "base/process/signals.h"
#include "harness/execute/run_files.h"
#include "harness/execute/slurm.h"
#include "harness/plan/ids.h"
#include "harness/trainer/trainer.h"
#include "results/document/wording.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxAttempts = 3;  // at a run whose job is lost
constexpr double kMaxOutageSeconds = 900;
constexpr double kMaxPollSeconds = 30;
constexpr std::string_view kScript = "#!/bin/sh\nexec \"$@\"\n";

// What a job is told. It trains one of `runs`, or measures, or else stands by.
struct JobFile {
  Json greeting;
  std::vector<Json> runs;  // each a request and its limits
  std::optional<int64_t> timing;
  std::vector<std::string> sbatch_options;
  int64_t wave_size = 0;

  void VisitFields(auto& field) {
    field("greeting", greeting);
    field("runs", runs);
    field("timing", timing);
    field.Bytes("sbatch_options", sbatch_options);
    field("wave_size", wave_size);
  }
};

// What passes from a command to its standby job, or to the same command typed again.
struct Submitted {
  std::vector<std::string> waves;  // that have not ended
  std::string standby;
  std::map<std::string, int64_t> attempts;  // by run id

  void VisitFields(auto& field) {
    field("waves", waves);
    field("standby", standby);
    field("attempts", attempts);
  }
};

std::string RunIdOf(const WorkerJob& job) { return *job.request["job"]["record"]["id"].string(); }

// The same for commands that want the same runs.
std::string JobsFolder(const Study& study, const SweepOptions& options) {
  std::string key = Encode(options.suite).Compact() + Encode(options.scope).Compact();
  for (const Row& row : study.rows) key += row.fingerprint;
  return fs::absolute(options.out) / "slurm" / HashId(key).substr(0, 12);
}

class SlurmExecutor final : public Executor {
 public:
  SlurmExecutor(Campaign& campaign, JobFile common, bool is_standby)
      : campaign_(campaign),
        options_(campaign.workers().options()),
        listener_(campaign.workers().listener()),
        common_(std::move(common)),
        is_standby_(is_standby),
        folder_(JobsFolder(campaign.study(), options_)) {}

  // Only one process leads a sweep at a time. It begins where the last one stopped.
  absl::Status Lead() {
    std::error_code ignored;
    fs::create_directories(folder_, ignored);
    const FolderLocks locks(folder_);
    for (bool told = false; !locks.Claim("lead"); told = true) {
      if (!told) listener_.Say("Another command leads these jobs; waiting for it.");
      ABSL_RETURN_IF_ERROR(Pause(1));
    }
    const absl::StatusOr<Json> earlier =
        Json::Parse(ReadFile(folder_ + "/submitted.json").value_or(""));
    if (earlier.ok()) submitted_ = Decode<Submitted>(*earlier).value_or(Submitted());
    if (is_standby_ && submitted_.standby.empty()) return absl::OkStatus();  // the sweep is over
    if (is_standby_) submitted_ = {.attempts = submitted_.attempts};
    absl::Status status = Watch(Until::kAllEnd);
    if (absl::IsCancelled(status) || absl::IsUnavailable(status)) return status;
    if (absl::IsAborted(status)) submitted_.attempts.clear();
    status = campaign_.Run(*this);
    if (absl::IsCancelled(status) || absl::IsUnavailable(status))
      return is_standby_ && !Interrupted() ? absl::OkStatus() : status;
    CancelSlurmJob(submitted_.standby);
    for (const char* file : {"/submitted.json", "/ablate"}) fs::remove(folder_ + file, ignored);
    return status;
  }

  void Submit(WorkerJob job) override { pending_.push_back(std::move(job)); }

  absl::Status Wait() override {
    while (!Collect()) {
      const std::vector<const WorkerJob*> jobs = Unsubmitted();
      if (!jobs.empty() && (submitted_.waves.empty() || (may_overlap_ && has_room_))) {
        if (std::ranges::any_of(jobs, [&](const WorkerJob* job) {
              return submitted_.attempts.contains(RunIdOf(*job));
            })) {
          listener_.Say("Some jobs ended without a result; submitting their runs again.");
        }
        ABSL_RETURN_IF_ERROR(StartWave(std::nullopt));
      }
      ABSL_RETURN_IF_ERROR(Watch(may_overlap_ ? Until::kRoom : Until::kAllEnd));
    }
    return absl::OkStatus();
  }

  absl::Status Measure(Timing timing) override {
    if (is_standby_) return campaign_.MeasureHere(timing);
    if (timing == Timing::kSteps && campaign_.HasStepTimes()) return absl::OkStatus();
    ABSL_RETURN_IF_ERROR(Watch(Until::kAllEnd));
    ABSL_RETURN_IF_ERROR(StartWave(static_cast<int64_t>(timing)));
    return Watch(Until::kAllEnd);
  }

 private:
  // kRoom: a job has ended, and none is queued for its core.
  enum class Until : uint8_t { kRoom, kAllEnd };

  std::vector<const WorkerJob*> Unsubmitted() const {
    std::vector<const WorkerJob*> jobs;
    for (const WorkerJob& job : pending_) {
      if (!wave_of_.contains(RunIdOf(job))) jobs.push_back(&job);
    }
    return jobs;
  }

  // Ends each job that has its record, or has had its last chance. False if there is none.
  bool Collect() {
    return std::erase_if(pending_, [&](const WorkerJob& job) {
             const std::string id = RunIdOf(job);
             if (!submitted_.attempts.contains(id)) return false;
             const absl::StatusOr<RunRecord> record = LoadCurrentRecord(options_, id);
             if (record.ok() &&
                 (record->status == RunStatus::kFailed ||
                  IsFinished(options_, id, job.request["job"]["keep_weights"] == true))) {
               job.on_done(Json::Object{});
             } else if (submitted_.attempts[id] >= kMaxAttempts && !wave_of_.contains(id)) {
               job.on_done(absl::AbortedError(absl::StrCat(
                   "its job ended without a result ", kMaxAttempts,
                   " times, as for want of memory or time; see the logs in ", folder_)));
             } else {
               return false;
             }
             return true;
           }) > 0;
  }

  absl::Status StartWave(std::optional<int64_t> timing) {
    if (absl::Now() > options_.deadline()) return absl::DeadlineExceededError("the time is up");
    campaign_.workers().pool().StopIdleWorkers();
    if (program_.empty()) {
      ABSL_RETURN_IF_ERROR(PinProgram());
    }
    CancelSlurmJob(std::exchange(submitted_.standby, ""));
    ABSL_RETURN_IF_ERROR(DespiteOutages([&] { return SubmitWave(timing); }));
    ABSL_RETURN_IF_ERROR(
        WriteFileAtomically(folder_ + "/submitted.json", Encode(submitted_).Compact()));
    listener_.Say(absl::StrCat("Submitted Slurm jobs ", submitted_.waves.back(), " ",
                               submitted_.standby, ". Their logs go to ", folder_, "."));
    return is_standby_ ? absl::CancelledError("the next standby job goes on") : absl::OkStatus();
  }

  // A limit on a user's jobs, such as MaxSubmitJobs, shows only in a refusal, so waves then
  // stop overlapping, and after that are halved.
  absl::Status SubmitWave(std::optional<int64_t> timing) {
    JobFile wave = common_;
    wave.timing = timing;
    std::vector<const WorkerJob*> jobs = Unsubmitted();
    jobs.resize(timing ? 0 : std::min<size_t>(jobs.size(), common_.wave_size));
    for (const WorkerJob* job : jobs) {
      wave.runs.emplace_back(
          Json::Object{{"request", job->request}, {"limits", Encode(job->limits)}});
      const absl::StatusOr<RunRecord> old = options_.store().LoadRecord(RunIdOf(*job));
      if (old.ok() && old->status == RunStatus::kFailed) {
        ABSL_RETURN_IF_ERROR(options_.store().RetireRecord(old->id));
      }
    }
    const absl::StatusOr<std::string> id = SubmitJob(timing ? "time" : "train", wave, {});
    std::vector<std::string> waves = submitted_.waves;
    waves.push_back(id.value_or(""));
    const absl::StatusOr<std::string> standby = id.ok() ? SubmitJob("standby", common_, waves) : id;
    if ((jobs.size() > 1 || waves.size() > 1) &&
        absl::StrContainsIgnoreCase(standby.status().message(), "limit")) {
      CancelSlurmJob(id.value_or(""));
      may_overlap_ = false;
      if (waves.size() > 1) {
        submitted_.standby = SubmitJob("standby", common_, submitted_.waves).value_or("");
        return absl::OkStatus();
      }
      common_.wave_size = std::ssize(jobs) / 2;
      return SubmitWave(timing);
    }
    ABSL_RETURN_IF_ERROR(id.status());
    submitted_.waves = std::move(waves);
    submitted_.standby = standby.value_or("");
    if (!standby.ok())
      listener_.Say(absl::StrCat("warning: no job will go on if this command stops: ",
                                 standby.status().message()));
    for (const WorkerJob* job : jobs) {
      ++submitted_.attempts[RunIdOf(*job)];
      wave_of_[RunIdOf(*job)] = *id;
    }
    unfinished_ += std::max<int64_t>(1, std::ssize(jobs));
    has_room_ = false;
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> SubmitJob(std::string_view name, const JobFile& job,
                                        const std::vector<std::string>& after) const {
    const std::string path =
        absl::StrCat(folder_, "/", absl::ToUnixMicros(absl::Now()), "-", name, ".json");
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(path, Encode(job).Compact()));
    const Study& study = campaign_.study();
    const bool trains = !job.runs.empty() || job.timing;
    std::vector<std::string> options = {
        absl::StrCat("--job-name=ablate-", name),
        absl::StrCat("--cpus-per-task=", options_.threads * (trains ? study.processes : 1)),
        "--requeue", "--open-mode=append",
        absl::StrCat("--output=", absl::StrReplaceAll(folder_, {{"%", "%%"}}),
                     job.runs.empty() ? "/%j.log" : "/%A_%a.log")};
    const auto asks_for_gpus = [](const std::string& option) {
      return option.starts_with("--gres") || option.starts_with("--gpus") ||
             option.starts_with("-G");
    };
    if (trains && study.gpus > 0 && std::ranges::none_of(job.sbatch_options, asks_for_gpus)) {
      options.push_back(absl::StrCat("--gres=gpu:", study.gpus));
    }
    options.insert(options.end(), job.sbatch_options.begin(), job.sbatch_options.end());
    if (!job.runs.empty()) options.push_back(absl::StrCat("--array=0-", job.runs.size() - 1));
    std::vector<std::string> script = WorkerCommand(program_, path, options_);
    script.insert(script.begin(), folder_ + "/job.sh");
    return SubmitSlurmJob(std::move(options), script, after);
  }

  // Jobs run a copy, so that the user may rebuild while they wait. An installed program finds its
  // libraries beside it, so that its copy does not start, and it runs where it is.
  absl::Status PinProgram() {
    std::error_code error;
    program_ = fs::read_symlink("/proc/self/exe", error);
    if (const std::string copy = folder_ + "/ablate"; !is_standby_) {
      fs::remove(copy, error);
      if (fs::copy_file("/proc/self/exe", copy, error) && OutputOf({copy, "--version"}).ok())
        program_ = copy;
    }
    return WriteFileAtomically(folder_ + "/job.sh", kScript);
  }

  absl::Status Watch(Until until) {
    for (const Stopwatch stopwatch; !submitted_.waves.empty();) {
      std::map<std::string, SlurmJobState> states;
      ABSL_RETURN_IF_ERROR(DespiteOutages([&]() -> absl::Status {
        ABSL_ASSIGN_OR_RETURN(states, SlurmJobsBeside(submitted_.waves[0]));
        return absl::OkStatus();
      }));
      std::erase_if(submitted_.waves,
                    [&](const std::string& id) { return states[id].unfinished == 0; });
      std::erase_if(wave_of_, [&](const auto& run) { return states[run.second].unfinished == 0; });
      int64_t left = 0;
      has_room_ = true;
      for (const std::string& id : submitted_.waves) {
        left += states[id].unfinished;
        has_room_ &= states[id].queued == 0;
      }
      if (most_jobs_ == 0 && left > 0)
        listener_.Say(
            absl::StrCat("Waiting for ", Counted(left, "job"), "; Ctrl-C leaves them running."));
      most_jobs_ = std::max(most_jobs_, left);
      listener_.OnStage("on Slurm", most_jobs_ - left, most_jobs_);
      const bool is_cancelled = states[submitted_.standby].cancelled;
      if (left == 0) {
        most_jobs_ = unfinished_ = 0;
        return is_cancelled
                   ? absl::AbortedError("the jobs were cancelled, so some runs did not finish")
                   : absl::OkStatus();
      }
      if (absl::Now() > options_.deadline()) {
        CancelSlurmJob(submitted_.standby);
        for (const std::string& id : submitted_.waves) CancelSlurmJob(id);
        return absl::DeadlineExceededError("the time is up");
      }
      if (until == Until::kRoom && has_room_ && !is_cancelled &&
          left < std::exchange(unfinished_, left))
        break;
      ABSL_RETURN_IF_ERROR(Pause(std::clamp(stopwatch.seconds() / 20, 1.0, kMaxPollSeconds)));
    }
    return absl::OkStatus();
  }

  absl::Status DespiteOutages(absl::FunctionRef<absl::Status()> attempt) const {
    for (const Stopwatch outage;;) {
      absl::Status status = attempt();
      if (!absl::IsUnavailable(status)) return status;
      if (outage.seconds() > kMaxOutageSeconds)
        return absl::UnavailableError(
            absl::StrCat(status.message(), "; the same command waits for the jobs again"));
      ABSL_RETURN_IF_ERROR(Pause(std::clamp(outage.seconds() / 4, 1.0, kMaxPollSeconds)));
    }
  }

  absl::Status Pause(double seconds) const {
    for (const Stopwatch paused; paused.seconds() < seconds && !Interrupted();)
      absl::SleepFor(absl::Milliseconds(100));
    if (!Interrupted()) return absl::OkStatus();
    return absl::CancelledError(
        absl::StrCat("the jobs go on. The same command waits for them again, and `scancel ",
                     submitted_.standby, " ", absl::StrJoin(submitted_.waves, " "), "` ends them"));
  }

  Campaign& campaign_;
  const SweepOptions& options_;
  SweepListener& listener_;
  JobFile common_;
  bool is_standby_;
  std::string folder_;
  std::string program_;
  Submitted submitted_;
  std::vector<WorkerJob> pending_;
  std::map<std::string, std::string> wave_of_;  // by run id, until that wave ends
  bool may_overlap_ = true;  // whether a wave may start before the last has ended
  bool has_room_ = false;    // whether every submitted job had started, when last seen
  int64_t unfinished_ = 0;   // jobs, when there was last room, with those submitted since
  int64_t most_jobs_ = 0;    // since there were none
};

// A run that was stopped or killed for memory leaves no record, and so is submitted again.
absl::Status TrainElement(const JobFile& file, const SweepOptions& options,
                          SweepListener& listener) {
  const char* const index_text = std::getenv("SLURM_ARRAY_TASK_ID");
  size_t index = 0;
  if (index_text == nullptr || !absl::SimpleAtoi(index_text, &index) || index >= file.runs.size()) {
    return absl::InvalidArgumentError("SLURM_ARRAY_TASK_ID names no run of this job");
  }
  absl::Status status;
  WorkerJob job = {
      .request = file.runs[index]["request"],
      .on_done = [&](const absl::StatusOr<Json>& answer) { status = answer.status(); }};
  ABSL_ASSIGN_OR_RETURN(job.limits, Decode<JobLimits>(file.runs[index]["limits"]));
  ABSL_ASSIGN_OR_RETURN(const TrainingJob training, Decode<TrainingJob>(job.request["job"]));
  ABSL_ASSIGN_OR_RETURN(const Suite suite, options.suite.Load());
  Workers workers(options, TrainerOf(suite), file.greeting, listener);
  workers.pool().set_deadline(options.deadline());
  workers.Submit(job);
  ABSL_RETURN_IF_ERROR(workers.pool().Run());
  if (!status.ok() && !absl::IsResourceExhausted(status) && !absl::IsUnavailable(status))
    SaveFailure(options, training.record, RunStatus::kFailed, status.message());
  return status;
}

}  // namespace

absl::Status RunOnSlurm(Campaign& campaign, const std::vector<std::string>& sbatch_options) {
  ABSL_ASSIGN_OR_RETURN(const int64_t array_limit, SlurmArrayLimit());
  SweepOptions on_nodes = campaign.workers().options();
  on_nodes.out = fs::absolute(on_nodes.out);
  on_nodes.jobs = 1;
  return SlurmExecutor(campaign,
                       {.greeting = Greeting(campaign.study(), on_nodes),
                        .sbatch_options = sbatch_options,
                        .wave_size = array_limit},
                       false)
      .Lead();
}

absl::Status RunSlurmJob(
    const std::string& path, std::vector<std::string> program, SweepListener& listener,
    absl::FunctionRef<absl::StatusOr<std::unique_ptr<Campaign>>(SweepOptions)> open) {
  ABSL_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  ABSL_ASSIGN_OR_RETURN(const Json json, Json::Parse(text));
  ABSL_ASSIGN_OR_RETURN(const JobFile file, Decode<JobFile>(json));
  ABSL_ASSIGN_OR_RETURN(SweepOptions options, Decode<SweepOptions>(file.greeting["options"]));
  options.program = std::move(program);
  DeferInterrupts();
  if (!file.runs.empty()) return TrainElement(file, options, listener);
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Campaign> campaign, open(std::move(options)));
  if (!file.timing) return SlurmExecutor(*campaign, file, true).Lead();
  return campaign->MeasureHere(static_cast<Timing>(*file.timing));
}

}  // namespace ablate
