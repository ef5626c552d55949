#ifndef BASE_PROCESS_SUBPROCESS_H_
#define BASE_PROCESS_SUBPROCESS_H_

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/process/line_channel.h"

namespace ablate {

// Variables to set in a program's environment, or to leave out of it.
using EnvironmentChanges = std::map<std::string, std::optional<std::string>>;

// A freshly started program, with no shell and no input. It dies with this thread however that
// ends, and with this object its descendants die too.
class Subprocess {
 public:
  // Where the program finds its end of `messages()`.
  static constexpr int kMessageDescriptor = 3;

  enum class Errors : bool { kWithOutput, kApart };

  // `command` starts with a path, or a name to look for in PATH. NotFound if it cannot be started.
  static absl::StatusOr<std::unique_ptr<Subprocess>> Start(
      const std::vector<std::string>& command, const EnvironmentChanges& environment = {},
      Errors errors = Errors::kWithOutput);

  Subprocess(int messages, int output, int errors);
  ~Subprocess();

  pid_t id() const { return id_; }
  LineChannel& messages() { return messages_; }
  LineChannel& output() { return output_; }
  LineChannel& errors() { return errors_; }

  void Signal(int signal) const;

  // The status as waitpid(2) gives it. The first is absent while the program runs.
  std::optional<int> PollExit();
  int WaitForExit();

 private:
  pid_t id_ = 0;
  LineChannel messages_;
  LineChannel output_;
  LineChannel errors_;
  std::optional<int> exit_ = 0;  // until it has started
};

// The path that Subprocess would start for `name`. NotFound if there is none.
absl::StatusOr<std::string> FindProgram(const std::string& name);

// Returns how many there were. Orphans count only if `ancestor` has made itself their reaper.
int SignalDescendants(pid_t ancestor, int signal);

// "exited with status 3", "crashed (Segmentation fault)". The code is ResourceExhausted for
// SIGKILL, Unavailable for SIGTERM and SIGINT, and otherwise Aborted.
absl::Status ExitError(int status);

// Runs a program to its end and gives what it printed, which is in the error if it fails.
absl::StatusOr<std::vector<std::string>> OutputOf(const std::vector<std::string>& command,
                                                  const EnvironmentChanges& environment = {});

// Splits at spaces as a shell would, with single and double quotes.
absl::StatusOr<std::vector<std::string>> SplitWords(std::string_view text);

}  // namespace ablate

#endif  // BASE_PROCESS_SUBPROCESS_H_
