#ifndef HARNESS_SWEEP_AGENDA_H_
#define HARNESS_SWEEP_AGENDA_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "harness/sweep/goals.h"
#include "harness/sweep/progress.h"
#include "harness/sweep/study.h"
#include "harness/sweep/tuning.h"
#include "results/store/plan.h"
#include "results/store/record.h"

namespace ablate {

// A run that is due, and for which everything is in place.
struct RunOrder {
  size_t row = 0;
  PlanRun run;
  std::string pretraining_id;  // empty if it starts from nothing
  RunStatus pretraining_status = RunStatus::kOk;
  bool keep_weights = false;
};

// Works out which runs a sweep's goals need next, from the records in the folder and from the runs
// that have finished since. It runs nothing.
class Agenda {
 public:
  enum class Failures : uint8_t { kRetry, kAccept };  // for those that are in the folder

  // Each goal's row must have been surveyed. Damaged records count as missing, with a warning.
  Agenda(const Study& study, std::vector<Goal> goals, Failures failures, Progress& progress);

  // Each run is ordered once.
  std::vector<RunOrder> TakeOrders() { return std::exchange(orders_, {}); }
  void Finish(const RunOrder& order, const RunRecord& record);

  std::vector<Goal> OpenGoals() const;

  // Of a row: the runs that it is known to need still, and those that it needs no longer.
  int64_t RunsLeft(size_t row) const;
  int64_t RunsDone(size_t row) const { return rows_[row].done; }

  bool HasTrained(size_t row) const { return rows_[row].has_trained; }  // without failing
  int64_t failures() const { return failures_; }

  // As far as they are known: the row's tuning and rate, and the run of a seed at that rate.
  void FillTuning(size_t row, PlanCell& cell);
  std::optional<PlanRun> RunOfSeed(size_t row, int64_t seed);

 private:
  // The goal on whose behalf missing runs are ordered. Without one, a function only looks.
  using Asker = std::optional<size_t>;

  struct RunState {
    std::optional<RateTrial> outcome;
    bool ordered = false;
    bool finished_now = false;  // not merely found in the folder
    std::set<size_t> waiting_goals;
  };
  struct RowState {
    std::string run_key;  // empty if it has no runs, or they cannot be named yet
    bool tuning_over = false;
    std::optional<double> rate;
    std::map<double, PlanRun> trials;
    int64_t open_goals = 0;  // that take one run each
    int64_t under_way = 0;
    int64_t done = 0;
    bool has_trained = false;
  };

  void Pursue(size_t goal);
  bool Reach(const Goal& goal, Asker asker);
  bool IsStranded(size_t row) const;
  std::optional<double> Rate(size_t row, Asker asker);
  std::optional<RunOrder> Locate(size_t row, int64_t seed, double rate, Asker asker);
  std::optional<RateTrial> Obtain(size_t row, int64_t seed, double rate, bool with_weights,
                                  Asker asker);
  RunState& StateOf(const RunOrder& order);
  void Settle(size_t row, const RunRecord& record, RunState& state);

  const Study& study_;
  std::vector<Goal> goals_;
  std::vector<bool> reached_;
  Failures stored_failures_;
  Progress& progress_;
  std::vector<RowState> rows_;
  std::set<std::string> keys_of_pretraining_;
  std::unordered_map<std::string, RunState> runs_;
  std::vector<RunOrder> orders_;
  int64_t failures_ = 0;
};

}  // namespace ablate

#endif  // HARNESS_SWEEP_AGENDA_H_
