#ifndef HARNESS_RUN_STOPWATCH_H_
#define HARNESS_RUN_STOPWATCH_H_

#include <chrono>

namespace ablate {

// Wall-clock time since construction.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
};

}  // namespace ablate

#endif  // HARNESS_RUN_STOPWATCH_H_
