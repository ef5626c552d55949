#include "base/process/stopwatch.h"

#include <atomic>
#include <chrono>
#include <csignal>

namespace ablate {
namespace {

std::atomic<double> last_reading = 0;
std::atomic<double> suspended = 0;

double SteadySeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// SIGSTOP cannot be caught, so the pause is taken to have begun when the clock was last read.
void OnContinue(int) {
  const double now = SteadySeconds();
  suspended += now - last_reading.exchange(now);
}

}  // namespace

double Stopwatch::Now() {
  last_reading = SteadySeconds();
  [[maybe_unused]] static const auto kEarlierHandler = std::signal(SIGCONT, OnContinue);
  return last_reading - suspended;
}

}  // namespace ablate
