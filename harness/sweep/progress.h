#ifndef HARNESS_SWEEP_PROGRESS_H_
#define HARNESS_SWEEP_PROGRESS_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "harness/run/stopwatch.h"

namespace ablate {

// Tells the user, on standard error, how a sweep is going: with a bar on a terminal, and with plain
// lines anywhere else.
class Progress {
 public:
  Progress();
  ~Progress() { EraseBar(); }

  // A line that stays, whatever the output is.
  void Say(std::string_view line);

  // Starts a stage of `jobs` jobs, which together do `work` in any unit.
  void Begin(std::string_view stage, int64_t jobs, double work);
  void SetRemaining(int64_t jobs, double work);
  void Advance(double work);

  // Counts one job as done. Its `line` is shown where there is no bar, or if it is important.
  void FinishJob(std::string_view line = "", bool important = false);

  void EraseBar();

 private:
  std::string Remaining() const;
  void DrawBar();

  bool on_terminal_;
  bool bar_shown_ = false;
  std::string stage_;
  int64_t jobs_ = 0;
  int64_t jobs_done_ = 0;
  double work_ = 0;
  double work_done_ = 0;
  Stopwatch since_start_;
  Stopwatch since_shown_;
};

}  // namespace ablate

#endif  // HARNESS_SWEEP_PROGRESS_H_
