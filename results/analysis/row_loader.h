#ifndef RESULTS_ANALYSIS_ROW_LOADER_H_
#define RESULTS_ANALYSIS_ROW_LOADER_H_

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/analysis/report.h"
#include "results/store/store.h"

namespace ablate {

// Turns a plan's rows into rows that hold their runs, status and costs, but no statistics.
// It notes the machines, versions and damaged records that it meets in `report`.
class RowLoader {
 public:
  RowLoader(std::span<const std::string> folders, const StoredPlan& plan, Report& report);

  ReportRow Screened(const PlanRow& planned, const PlanTask& task);
  ReportRow Confirmed(const PlanRow& planned, const PlanTask& task);

 private:
  void LoadTimings(const StoredPlan& plan);
  std::optional<RunRecord> FindRecord(const std::string& id);
  std::vector<RunResult> LoadRuns(const std::vector<PlanRun>& runs, const PlanTask& task,
                                  SplitScores RunRecord::* split, Json& configuration);
  void LoadBorrowed(const PlanRow& planned, const PlanTask& task, ReportRow& row);
  ReportRow RowWithoutRuns(const PlanRow& planned) const;

  std::vector<ResultStore> stores_;
  std::vector<int64_t> rounds_;
  Report& report_;
  std::map<std::string, StepTiming> timings_;  // by id, all of one machine type
};

// A run that ends early is no rival to those that go on.
void FailShortRuns(ReportTable& table);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_ROW_LOADER_H_
