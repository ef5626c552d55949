#ifndef HARNESS_CLI_PROGRESS_H_
#define HARNESS_CLI_PROGRESS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/process/stopwatch.h"
#include "harness/cli/live_area.h"
#include "harness/execute/listener.h"

namespace ablate {

// Tells the user, on standard error, how a sweep is going. A terminal shows the table filling in,
// the runs under way and a bar. Anything else gets a line for each run.
class Progress final : public SweepListener {
 public:
  void Say(std::string_view line) override;
  void OnStage(std::string_view stage, int64_t done, int64_t jobs) override;
  void OnDecision(const Study& study, const Decision& decision, int workers) override;
  void OnProgress(const RunRequest& run, double share, std::optional<double> loss) override;
  void OnRecord(const RunRequest& run, const RunRecord& record) override;
  void OnStop(bool out_of_time) override;

 private:
  struct Running {
    RunRequest run;
    double share = 0;
    std::optional<double> loss;
    Stopwatch stopwatch;
  };

  std::string Count() const;                  // "12/42"
  std::optional<double> SecondsLeft() const;  // with the likely later rounds
  std::string RowOf(const Row& row) const;
  void Draw();

  LiveArea area_;
  const Study* study_ = nullptr;
  Decision decision_;  // brought up to date as runs end
  int workers_ = 1;
  int64_t finished_ = 0;
  std::map<std::string, Running> running_;
  Stopwatch since_shown_;
};

}  // namespace ablate

#endif  // HARNESS_CLI_PROGRESS_H_
