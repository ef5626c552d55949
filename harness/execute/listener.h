#ifndef HARNESS_EXECUTE_LISTENER_H_
#define HARNESS_EXECUTE_LISTENER_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "harness/search/policy.h"
#include "results/store/record.h"

namespace ablate {

// How a sweep tells of its progress.
class SweepListener {
 public:
  virtual ~SweepListener() = default;

  virtual void Say(std::string_view line) = 0;

  // Any stage but training, such as "checking". It ends when `done` reaches `jobs`.
  virtual void OnStage(std::string_view stage, int64_t done, int64_t jobs) = 0;

  // Training. It ends with OnStop.
  virtual void OnDecision(const Study& study, const Decision& decision, int workers) = 0;
  virtual void OnProgress(const RunRequest& run, double share, std::optional<double> loss) = 0;
  virtual void OnRecord(const RunRequest& run, const RunRecord& record) = 0;
  virtual void OnStop(bool out_of_time) = 0;
};

}  // namespace ablate

#endif  // HARNESS_EXECUTE_LISTENER_H_
