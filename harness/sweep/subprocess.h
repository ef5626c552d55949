#ifndef HARNESS_SWEEP_SUBPROCESS_H_
#define HARNESS_SWEEP_SUBPROCESS_H_

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

// One end of a socket that carries lines of text. It owns its descriptor.
class LineChannel {
 public:
  explicit LineChannel(int descriptor) : descriptor_(descriptor) {}
  LineChannel(const LineChannel&) = delete;
  LineChannel& operator=(const LineChannel&) = delete;
  ~LineChannel();

  // Does nothing if the other end has gone.
  void Send(std::string_view line) const;

  // Waits for a line. Absent once the other end has gone.
  std::optional<std::string> Receive();

  // A line that has already arrived, if any.
  std::optional<std::string> Poll();

  // For poll(2), which ignores the -1 that it is once the other end has gone.
  int descriptor() const { return closed_ ? -1 : descriptor_; }

 private:
  std::optional<std::string> NextLine(int flags);

  int descriptor_;
  bool closed_ = false;
  std::string unread_;
};

// A freshly started program that dies with this object, and with this thread however that ends.
class Subprocess {
 public:
  // Where the program finds its end of `messages()`.
  static constexpr int kMessageDescriptor = 3;

  // `command` starts with a path, or a name to look for in PATH.
  static absl::StatusOr<std::unique_ptr<Subprocess>> Start(std::vector<std::string> command);

  Subprocess(pid_t id, int messages, int output) : id_(id), messages_(messages), output_(output) {}
  ~Subprocess();

  pid_t id() const { return id_; }
  LineChannel& messages() { return messages_; }
  LineChannel& output() { return output_; }  // standard output and error

  void Signal(int signal) const;

  // The status as waitpid(2) gives it. The first is absent while the program runs.
  std::optional<int> PollExit();
  int WaitForExit();

 private:
  pid_t id_;
  LineChannel messages_;
  LineChannel output_;
  std::optional<int> exit_;
};

// "exited with status 3", "crashed (Segmentation fault)".
std::string DescribeExit(int status);

// Runs a program to its end and gives what it printed, which is in the error if it fails.
absl::StatusOr<std::vector<std::string>> OutputOf(const std::vector<std::string>& command);

}  // namespace ablate

#endif  // HARNESS_SWEEP_SUBPROCESS_H_
