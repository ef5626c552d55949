#include "base/process/isolated.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "absl/status/status_macros.h"
#include "base/process/line_channel.h"
#include "base/process/subprocess.h"

namespace ablate {

absl::Status RunIsolated(size_t count, absl::FunctionRef<std::string(size_t)> work,
                         absl::FunctionRef<void(size_t, absl::StatusOr<std::string>)> take) {
  for (size_t next = 0; next < count;) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return absl::ErrnoToStatus(errno, "socket");
    std::cout.flush();
    const pid_t child = fork();
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(STDERR_FILENO, STDOUT_FILENO);
      const LineChannel parent(ends[1], LineChannel::Content::kMessages);
      while (next < count) parent.Send(work(next++));
      std::cout.flush();
      _exit(0);
    }
    const absl::Status started = child < 0 ? absl::ErrnoToStatus(errno, "fork") : absl::OkStatus();
    close(ends[1]);
    LineChannel results(ends[0], LineChannel::Content::kMessages);
    ABSL_RETURN_IF_ERROR(started);
    while (const std::optional<std::string> line = results.Receive()) take(next++, *line);
    int exit = 0;
    waitpid(child, &exit, 0);
    if (next < count) take(next++, ExitError(exit));
  }
  return absl::OkStatus();
}

}  // namespace ablate
