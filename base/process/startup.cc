#include "base/process/startup.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace ablate {
namespace {

std::array<cpu_set_t, 8> first_affinity;  // of 1,024 cores each

// libgomp narrows the affinity while it loads, and only this section runs before that.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kReadAffinity)() = [] {
  sched_getaffinity(0, sizeof first_affinity, first_affinity.data());
};

}  // namespace

void PrepareProcess() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDWR);  // takes the lowest that is free
  }
  std::signal(SIGXFSZ, [](int) {});
  std::signal(SIGCHLD, SIG_DFL);  // if it came ignored, no child would leave a status
  sched_setaffinity(0, sizeof first_affinity, first_affinity.data());
}

EnvironmentChanges WithoutOpenMpBinding() {
  return {{"OMP_PROC_BIND", {}}, {"OMP_PLACES", {}}, {"GOMP_CPU_AFFINITY", {}}};
}

}  // namespace ablate
