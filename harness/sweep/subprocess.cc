#include "harness/sweep/subprocess.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace ablate {
namespace {

constexpr int kCannotStart = 127;  // as in a shell

// Runs between fork and exec, where nothing may allocate.
[[noreturn]] void BecomeProgram(char* const* arguments, pid_t parent, int messages, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(kCannotStart);  // it died before the line above
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  dup2(messages, Subprocess::kMessageDescriptor);
  fcntl(Subprocess::kMessageDescriptor, F_SETFD, 0);  // in case dup2 had nothing to do
  execvp(arguments[0], arguments);
  _exit(kCannotStart);
}

}  // namespace

LineChannel::~LineChannel() { close(descriptor_); }

void LineChannel::Send(std::string_view line) const {
  const std::string text = absl::StrCat(line, "\n");
  for (size_t done = 0; done < text.size();) {
    const ssize_t sent = send(descriptor_, text.data() + done, text.size() - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) done += sent;
  }
}

std::optional<std::string> LineChannel::Receive() { return NextLine(0); }

std::optional<std::string> LineChannel::Poll() { return NextLine(MSG_DONTWAIT); }

std::optional<std::string> LineChannel::NextLine(int flags) {
  size_t end = unread_.find('\n');
  while (end == std::string::npos && !closed_) {
    std::array<char, 1 << 14> block;
    const ssize_t count = recv(descriptor_, block.data(), block.size(), flags);
    if (count > 0) {
      unread_.append(block.data(), count);
      end = unread_.find('\n', unread_.size() - count);
    } else if (count < 0 && errno == EAGAIN) {
      return std::nullopt;
    } else if (count == 0 || errno != EINTR) {
      closed_ = true;
    }
  }
  if (unread_.empty()) return std::nullopt;
  std::string line = unread_.substr(0, end);
  unread_.erase(0, line.size() + 1);
  return line;
}

absl::StatusOr<std::unique_ptr<Subprocess>> Subprocess::Start(std::vector<std::string> command) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  std::array<int, 2> messages = {-1, -1};  // our end, the program's
  std::array<int, 2> output = {-1, -1};
  const auto connect = [](std::array<int, 2>& ends) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  };
  const pid_t parent = getpid();
  const pid_t id = connect(messages) && connect(output) ? fork() : -1;
  if (id == 0) BecomeProgram(arguments.data(), parent, messages[1], output[1]);
  const int cause = errno;
  close(messages[1]);
  close(output[1]);
  if (id > 0) return std::make_unique<Subprocess>(id, messages[0], output[0]);
  close(messages[0]);
  close(output[0]);
  return absl::ErrnoToStatus(cause, "cannot start a process");
}

Subprocess::~Subprocess() {
  Signal(SIGKILL);
  WaitForExit();
}

void Subprocess::Signal(int signal) const {
  if (!exit_) kill(id_, signal);
}

std::optional<int> Subprocess::PollExit() {
  if (int status = 0; !exit_ && waitpid(id_, &status, WNOHANG) != 0) exit_ = status;
  return exit_;
}

int Subprocess::WaitForExit() {
  if (exit_) return *exit_;
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
  exit_ = status;
  return status;
}

std::string DescribeExit(int status) {
  if (WIFEXITED(status)) {
    if (WEXITSTATUS(status) == kCannotStart) return "could not be started";
    return absl::StrCat("exited with status ", WEXITSTATUS(status));
  }
  if (WTERMSIG(status) == SIGKILL) return "was killed, perhaps for want of memory";
  if (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGINT) return "was stopped from outside";
  return absl::StrCat("crashed (", strsignal(WTERMSIG(status)), ")");
}

absl::StatusOr<std::vector<std::string>> OutputOf(const std::vector<std::string>& command) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Subprocess> process, Subprocess::Start(command));
  std::vector<std::string> lines;
  while (auto line = process->output().Receive()) lines.push_back(*std::move(line));
  const int status = process->WaitForExit();
  if (status == 0) return lines;
  return absl::UnavailableError(absl::StrCat(command[0], " ", DescribeExit(status),
                                             lines.empty() ? "" : ": ",
                                             absl::StrJoin(lines, "\n")));
}

}  // namespace ablate
