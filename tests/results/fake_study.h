#ifndef TESTS_RESULTS_FAKE_STUDY_H_
#define TESTS_RESULTS_FAKE_STUDY_H_

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "results/analysis/report.h"
#include "results/store/store.h"

namespace ablate {

// Scores that stand for a run's fate.
inline constexpr double kDiverges = std::numeric_limits<double>::infinity();
inline constexpr double kFails = -1e300;
inline constexpr double kNotRun = 1e300;

// Writes a results folder from made-up scores. Its baseline is "base".
struct FakeStudy {
  explicit FakeStudy(const std::string& folder);

  // Higher is better unless the metric is "loss".
  PlanTask& AddTask(const std::string& name, const std::string& metric = "loss");

  // These add to the latest task, at `size`, and then to the latest row. Seeds count from 1.
  PlanRow& AddRow(const std::string& variant, const std::vector<double>& scores,
                  double step_ms = 10);
  void AddTuning(const std::map<double, double>& scores_by_rate);
  void AddConfirmation(const std::vector<double>& scores);

  // Saves the plan first.
  Report Load() const;

  ResultStore store;
  StoredPlan plan;
  std::string size;
  bool with_traces = false;
  Machine machine = {"Test CPU", "avx2", 2, "Linux"};

 private:
  PlanRun AddRun(int64_t seed, double rate, double score);
};

// A study with something for every table and chart, and a name that tries to be markup.
void FillWithEverything(int64_t variants, int64_t tasks, int64_t seeds, FakeStudy& study);

// Long names that differ in the middle, others that LaTeX lacks, and rows that are easily misfiled.
void FillWithAwkwardRows(FakeStudy& study);
// Three sizes, at which "good" is worth 1.5 times the baseline's compute.
void FillWithLadder(FakeStudy& study);

inline constexpr const char* kHostileName = "=x|</script><b>_%&#$\\~\"中";

}  // namespace ablate

#endif  // TESTS_RESULTS_FAKE_STUDY_H_
