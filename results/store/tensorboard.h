#ifndef RESULTS_STORE_TENSORBOARD_H_
#define RESULTS_STORE_TENSORBOARD_H_

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "results/store/record.h"
#include "results/store/store.h"

namespace ablate {

// A run's learning curve as TensorBoard's events, under FOLDER/tensorboard/TASK/[SIZE/]VARIANT/. It
// replaces any earlier file of that row and seed. The records hold the same, so it reports no
// error.
class EventFile {
 public:
  EventFile(const std::string& folder, const PlanTask& task, const RunRecord& run, bool is_tuning);

  // Writes the points that it has not had yet.
  void Append(const std::vector<CurvePoint>& curve);
  // Those, and then the traces and the scores by length, which only a run's end settles.
  void Finish(const RunRecord& run);

 private:
  void WriteEvent(int64_t step, std::string_view content);

  std::ofstream file_;
  std::string score_tag_;
  std::string length_tag_;
  int64_t training_step_ = -1;  // of the latest of each
  int64_t score_step_ = -1;
};

// For each run of the folder's table that has a record and no such file.
void AddMissingEventFiles(const ResultStore& store);

}  // namespace ablate

#endif  // RESULTS_STORE_TENSORBOARD_H_
