// Preloaded into a program, makes it take SLOWDOWN_PERCENT longer: every 5 ms a signal
// interrupts it and spins. tools/gate/trials plants a slowdown this way, with no hook in ablate.

#include <sys/time.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

// A signal itself costs up to 40 µs in a virtual machine, which at a shorter period would add much.
constexpr int64_t kPeriodMicroseconds = 5000;

int64_t spin_nanoseconds = 0;

int64_t NowNanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

void Spin(int /*signal*/) {
  const int64_t end = NowNanoseconds() + spin_nanoseconds;
  while (NowNanoseconds() < end) continue;
}

__attribute__((constructor)) void Start() {
  const char* setting = std::getenv("SLOWDOWN_PERCENT");
  if (setting == nullptr) return;
  // To take 15% longer is to lose 15/115 of the time.
  const double percent = std::strtod(setting, nullptr);
  spin_nanoseconds = static_cast<int64_t>(1000 * kPeriodMicroseconds * percent / (100 + percent));

  struct sigaction action{};
  action.sa_handler = Spin;
  action.sa_flags = SA_RESTART;
  sigaction(SIGALRM, &action, nullptr);
  const itimerval timer = {{0, kPeriodMicroseconds}, {0, kPeriodMicroseconds}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace
