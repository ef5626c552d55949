#include "base/process/subprocess.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define BOOST_PROCESS_USE_STD_FS  // which keeps it to headers
#include <array>
#include <boost/process/v1/args.hpp>
#include <boost/process/v1/child.hpp>
#include <boost/process/v1/env.hpp>
#include <boost/process/v1/error.hpp>
#include <boost/process/v1/exe.hpp>
#include <boost/process/v1/extend.hpp>
#include <boost/process/v1/search_path.hpp>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/files.h"

namespace ablate {

namespace bp = boost::process::v1;

Subprocess::Subprocess(int messages, int output, int errors)
    : messages_(messages, LineChannel::Content::kMessages),
      output_(output, LineChannel::Content::kPrinted),
      errors_(errors, LineChannel::Content::kPrinted) {}

absl::StatusOr<std::unique_ptr<Subprocess>> Subprocess::Start(
    const std::vector<std::string>& command, const EnvironmentChanges& environment, Errors errors) {
  std::array<int, 2> messages = {-1, -1};  // our end, the program's
  std::array<int, 2> out = {-1, -1};
  std::array<int, 2> err = {-1, -1};
  const bool connected = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, messages.data()) == 0 &&
                         pipe2(out.data(), O_CLOEXEC) == 0 && pipe2(err.data(), O_CLOEXEC) == 0;
  auto process = std::make_unique<Subprocess>(messages[0], out[0], err[0]);
  const absl::Cleanup closer = [&] {
    for (const int theirs : {messages[1], out[1], err[1]}) close(theirs);
  };
  if (!connected) return absl::ErrnoToStatus(errno, "cannot start a process");

  bp::environment variables = boost::this_process::environment();
  for (const auto& [name, value] : environment) {
    variables.erase(name);
    if (value) variables.emplace(name, *value);
  }
  const auto before_exec = [&, parent = getpid()](auto&) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);  // it died before the line above
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(errors == Errors::kApart ? err[1] : out[1], STDERR_FILENO);
    dup2(messages[1], kMessageDescriptor);
  };
  const std::string& name = command.front();
  ABSL_ASSIGN_OR_RETURN(const std::string program, FindProgram(name));
  std::error_code error;
  bp::child child(bp::exe = program, bp::args = std::vector(command.begin() + 1, command.end()),
                  variables, bp::extend::on_exec_setup = before_exec, error);
  if (error)
    return absl::NotFoundError(absl::StrCat(name, " could not be started: ", error.message()));
  child.detach();
  process->id_ = child.id();
  process->exit_.reset();
  return process;
}

Subprocess::~Subprocess() {
  if (exit_) return;
  Signal(SIGSTOP);  // lest it start more
  SignalDescendants(id_, SIGKILL);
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

absl::StatusOr<std::string> FindProgram(const std::string& name) {
  std::string path = name.find('/') == std::string::npos ? bp::search_path(name).string() : name;
  if (access(path.c_str(), X_OK) == 0) return path;
  return absl::NotFoundError(absl::StrCat(
      name, " could not be started: ", path.empty() ? "it is not in PATH" : strerror(errno)));
}

int SignalDescendants(pid_t ancestor, int signal) {
  std::multimap<pid_t, pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    pid_t id = 0;
    if (!absl::SimpleAtoi(entry->path().filename().string(), &id)) continue;
    const std::string stat =
        ReadFile(entry->path() / "stat").value_or("");  // id (name) state parent
    const std::vector<std::string> after_name =
        absl::StrSplit(stat.substr(stat.rfind(')') + 1), ' ');
    if (pid_t parent = 0;
        after_name.size() > 2 && after_name[1] != "Z" && absl::SimpleAtoi(after_name[2], &parent)) {
      children.emplace(parent, id);
    }
  }
  std::vector<pid_t> family = {ancestor};
  for (size_t i = 0; i < family.size(); ++i) {
    while (const auto child = children.extract(family[i]))
      kill(family.emplace_back(child.mapped()), signal);
  }
  return static_cast<int>(family.size()) - 1;
}

absl::Status ExitError(int status) {
  if (WIFEXITED(status))
    return absl::AbortedError(absl::StrCat("exited with status ", WEXITSTATUS(status)));
  const int signal = WTERMSIG(status);
  if (signal == SIGKILL)
    return absl::ResourceExhaustedError("was killed, perhaps for want of memory");
  if (signal == SIGTERM || signal == SIGINT)
    return absl::UnavailableError("was stopped from outside");
  return absl::AbortedError(absl::StrCat("crashed (", strsignal(signal), ")"));
}

absl::StatusOr<std::vector<std::string>> OutputOf(const std::vector<std::string>& command,
                                                  const EnvironmentChanges& environment) {
  ABSL_ASSIGN_OR_RETURN(const std::unique_ptr<Subprocess> process,
                        Subprocess::Start(command, environment));
  std::vector<std::string> lines;
  while (auto line = process->output().Receive()) lines.push_back(*std::move(line));
  const int status = process->WaitForExit();
  if (status == 0) return lines;
  return absl::UnavailableError(absl::StrCat(command[0], " ", ExitError(status).message(),
                                             lines.empty() ? "" : ": ",
                                             absl::StrJoin(lines, "\n")));
}

absl::StatusOr<std::vector<std::string>> SplitWords(std::string_view text) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && absl::ascii_isspace(c)) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;
    if (quote == 0 && (c == '\'' || c == '"')) {
      quote = c;
    } else if (c == quote) {
      quote = 0;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0)
    return absl::InvalidArgumentError(absl::StrCat("a quote is not closed in: ", text));
  return words;
}

}  // namespace ablate
