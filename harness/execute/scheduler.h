#ifndef HARNESS_EXECUTE_SCHEDULER_H_
#define HARNESS_EXECUTE_SCHEDULER_H_

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "harness/execute/executor.h"
#include "harness/execute/listener.h"
#include "harness/execute/options.h"
#include "harness/execute/run_cache.h"
#include "harness/search/policy.h"

namespace ablate {

// On the split that the run scored. Absent if it has none.
std::optional<double> ScoreOf(const RunRecord& record, const std::string& metric);

// Joins the policy to an executor, by way of the records in the results folder.
class Scheduler {
 public:
  Scheduler(const Study& study, const SweepOptions& options, SweepListener& listener);

  const Policy& policy() const { return policy_; }

  // What the folder lacks now. A run that failed before this command counts as missing.
  Decision Decide();

  // Does runs until the policy asks for no more. One that fails leaves a record that says why.
  absl::Status Train(Executor& executor, const std::function<void(const Decision&)>& on_decision);

 private:
  std::optional<Outcome> Lookup(const RunRequest& run);
  std::optional<RunRecord> Recall(const RunRequest& run);
  absl::Status Correct(const Decision& decision);
  void TellOfRecalledRuns();
  void Start(const RunRequest& run, Executor& executor);
  void Finish(const RunRequest& run, const RunRecord& record);

  const Study& study_;
  const SweepOptions& options_;
  SweepListener& listener_;
  Policy policy_;
  std::map<std::string, Outcome> outcomes_;  // these three by run id
  std::set<std::string> under_way_;
  std::set<std::string> damaged_;
  std::optional<RunCache> cache_;
  std::vector<RunRecord> recalled_;  // from the cache, and not yet in the folder
  int64_t recalled_runs_ = 0;
  std::set<std::string> confirmed_elsewhere_;  // variants
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_SCHEDULER_H_
