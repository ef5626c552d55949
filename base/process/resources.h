#ifndef BASE_PROCESS_RESOURCES_H_
#define BASE_PROCESS_RESOURCES_H_

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace ablate {

// What this process may use of the machine.
struct Resources {
  int cores = 1;
  int64_t memory_bytes = 0;
};

// The least of the hardware, the CPU affinity, and the limits of every enclosing cgroup (version 1
// or 2). /proc and /sys are looked for under `root`.
Resources AvailableResources(const std::string& root = "");

// What a process holds in memory. Mapped files are not its own: others share them, and the system
// may drop them. Both are 0 if there is no such process.
int64_t ResidentBytes(pid_t process);
int64_t PrivateBytes(pid_t process);

}  // namespace ablate

#endif  // BASE_PROCESS_RESOURCES_H_
