#include "harness/sweep/training.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "harness/sweep/amounts.h"
#include "harness/sweep/identity.h"
#include "harness/sweep/run_files.h"
#include "results/store/store.h"

namespace ablate {
namespace {

constexpr double kUnblockingPriority = 1e6;  // times its FLOPs, for a run that others wait for
constexpr double kStepsInAnEvaluationBatch = 10;

std::string OutcomeText(const RunRecord& record, const TaskInfo& task) {
  if (record.status == RunStatus::kFailed) return absl::StrCat("failed: ", record.message);
  if (record.status == RunStatus::kDiverged) {
    return record.message.empty() ? absl::StrCat("diverged at step ", record.steps)
                                  : record.message;
  }
  const bool tested = !record.test.metrics.empty();
  const auto& metrics = (tested ? record.test : record.validation).metrics;
  const auto score = metrics.find(task.metric);
  return absl::StrFormat("%s%s %.4g (%s)", tested ? "" : "validation ", task.metric,
                         score == metrics.end() ? 0 : score->second,
                         FormatSeconds(record.training_seconds + record.evaluation_seconds));
}

class Foreman {
 public:
  Foreman(const Study& study, Agenda& agenda, Crew& crew, Progress& progress,
          const std::function<void()>& on_tuned)
      : study_(study), agenda_(agenda), crew_(crew), progress_(progress), on_tuned_(on_tuned) {}

  // Sends out every order that is due, and settles those that cannot succeed.
  void Dispatch() {
    for (std::vector<RunOrder> orders; !(orders = agenda_.TakeOrders()).empty();) {
      for (const RunOrder& order : orders) Start(order);
    }
    Recount();
  }

  void Recount() {
    int64_t runs = 0;
    double flops = 0;
    for (size_t row = 0; row < study_.rows.size(); ++row) {
      runs += agenda_.RunsLeft(row);
      flops += static_cast<double>(agenda_.RunsLeft(row)) * study_.rows[row].run_flops();
    }
    for (const auto& [id, done] : flops_done_) flops -= done;
    progress_.SetRemaining(runs, flops);
  }

 private:
  void Start(const RunOrder& order) {
    const StudyRow& row = study_.rows[order.row];
    if (!row.failure.empty()) return Abandon(order, RunStatus::kFailed, row.failure);
    if (order.pretraining_status != RunStatus::kOk) {
      const bool failed = order.pretraining_status == RunStatus::kFailed;
      return Abandon(order, order.pretraining_status,
                     failed ? "its pre-training failed" : "its pre-training diverged");
    }
    const bool unblocks =
        order.run.seed == kTuningSeed || !study_.grid.Dependents(order.row).empty();
    crew_.Send({.name = "train",
                .row = order.row,
                .details = {{"record", SerializeRecord(Blank(order))},
                            {"steps", row.cell.steps},
                            {"pretraining_id", order.pretraining_id},
                            {"keep_weights", order.keep_weights}},
                .priority = row.run_flops() * (unblocks ? kUnblockingPriority : 1),
                .quiet_steps = kStepsInAnEvaluationBatch,
                .most_seconds = study_.grid.suite().timeout_seconds,
                .on_progress = [this, order](double share) { Advance(order, share); },
                .on_done =
                    [this, order](const absl::StatusOr<Json>& answer) {
                      Collect(order, answer.status());
                      Dispatch();
                    }});
  }

  RunRecord Blank(const RunOrder& order) const {
    return BlankRecord(study_, order.row, order.run, order.pretraining_id);
  }

  void Advance(const RunOrder& order, double share) {
    const double flops = share * study_.rows[order.row].run_flops();
    progress_.Advance(flops - std::exchange(flops_done_[order.run.id], flops));
  }

  void Collect(const RunOrder& order, const absl::Status& answer) {
    const absl::StatusOr<RunRecord> record = LoadCurrentRecord(study_.request, order.run.id);
    if (record.ok() && IsFinished(study_.request, record->id, record->status, order.keep_weights)) {
      return Conclude(order, *record);  // even if the worker was lost just afterwards
    }
    Abandon(order, RunStatus::kFailed, (answer.ok() ? record.status() : answer).message());
  }

  // A failure never replaces a result: the run may have been repeated only for its weights.
  void Abandon(const RunOrder& order, RunStatus status, std::string_view message) {
    RunRecord record = Blank(order);
    record.status = status;
    record.message = message;
    const absl::StatusOr<RunRecord> stored = LoadCurrentRecord(study_.request, record.id);
    if (!stored.ok() || stored->status == RunStatus::kFailed) {
      const absl::Status saved = ResultStore(study_.request.out).SaveRecord(record);
      if (!saved.ok()) progress_.Say(absl::StrCat("warning: ", saved.message()));
    }
    Conclude(order, record);
  }

  void Conclude(const RunOrder& order, const RunRecord& record) {
    Advance(order, 1);
    flops_done_.erase(order.run.id);
    const bool tuning = order.run.seed == kTuningSeed;
    const std::string line =
        absl::StrCat(study_.grid.Name(order.row),
                     tuning ? absl::StrCat(", tuning at ", record.learning_rate)
                            : absl::StrCat(", seed ", record.seed),
                     ": ", OutcomeText(record, study_.task(order.row)));
    progress_.FinishJob(line, record.status == RunStatus::kFailed);
    agenda_.Finish(order, record);
    if (tuning) on_tuned_();
  }

  const Study& study_;
  Agenda& agenda_;
  Crew& crew_;
  Progress& progress_;
  const std::function<void()>& on_tuned_;
  std::map<std::string, double> flops_done_;  // by each run under way
};

}  // namespace

absl::Status TrainAgenda(const Study& study, Agenda& agenda, Crew& crew, Progress& progress,
                         const std::function<void()>& on_tuned) {
  Foreman foreman(study, agenda, crew, progress, on_tuned);
  progress.Begin("training", 0, 0);
  foreman.Recount();
  foreman.Dispatch();
  return crew.Wait();
}

}  // namespace ablate
