#include "harness/trainer/torch/python_processes.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/embedded.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr std::string_view kSources = "harness/trainer/torch/python/";
constexpr size_t kLinesKept = 12;
constexpr int kPollMilliseconds = 200;
constexpr size_t kLongestFolder = 70;  // so that a socket's path in it fits its address
constexpr std::string_view kInstallAdvice =
    "install PyTorch 2.5 or later (pip install torch), or set ABLATE_PYTHON to a Python that has "
    "it";

absl::StatusOr<std::string> FindPython() {
  const char* const named = std::getenv("ABLATE_PYTHON");
  const bool is_named = named != nullptr && *named != '\0';
  absl::StatusOr<std::string> python = FindProgram(is_named ? named : "python3");
  if (!python.ok() && !is_named) python = FindProgram("python");
  if (python.ok()) return python;
  return absl::FailedPreconditionError(
      absl::StrCat("the trainer `torch` needs Python 3.10 or later, but ",
                   python.status().message(), "; ", kInstallAdvice));
}

// A folder that only this user can enter, with the trainer's Python files.
class SourceFolder {
 public:
  SourceFolder(const SourceFolder&) = delete;
  SourceFolder& operator=(const SourceFolder&) = delete;
  SourceFolder() {
    std::error_code error;
    const std::string usual = std::filesystem::temp_directory_path(error);
    std::string path = absl::StrCat(error || usual.size() > kLongestFolder ? "/tmp" : usual,
                                    "/ablate-torch-XXXXXX");
    if (mkdtemp(path.data()) == nullptr) {
      status_ = absl::ErrnoToStatus(errno, "cannot create " + path);
      return;
    }
    path_ = path;
    for (const EmbeddedFile& file : EmbeddedFiles(kSources)) {
      const std::string name = absl::StrCat(path_, "/", file.path.substr(kSources.size()));
      if (!(std::ofstream(name) << file.content << std::flush))
        status_ = absl::ErrnoToStatus(errno, "cannot write " + name);
    }
  }
  ~SourceFolder() {
    std::error_code ignored;
    if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  const absl::Status& status() const { return status_; }

 private:
  std::string path_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<TorchInstallation> InspectTorch() {
  ABSL_ASSIGN_OR_RETURN(const std::string python, FindPython());
  const SourceFolder folder;
  ABSL_RETURN_IF_ERROR(folder.status());
  const absl::StatusOr<std::vector<std::string>> lines =
      OutputOf({python, folder.path() + "/installation.py"});
  std::string cause(lines.status().message());
  for (std::string_view line : lines.value_or(std::vector<std::string>())) {
    if (absl::ConsumePrefix(&line, "found "))
      return Decode<TorchInstallation>(Json::Parse(line).value_or(Json()));
    if (absl::ConsumePrefix(&line, "lacking ")) cause = absl::StrCat(python, " ", line);
  }
  return absl::FailedPreconditionError(
      absl::StrCat("the trainer `torch` cannot start: ", cause, "; ", kInstallAdvice));
}

absl::StatusOr<std::unique_ptr<PythonProcesses>> PythonProcesses::Start(int64_t count,
                                                                        int threads) {
  ABSL_ASSIGN_OR_RETURN(const std::string python, FindPython());
  const SourceFolder folder;  // which is needed only until they have all connected
  ABSL_RETURN_IF_ERROR(folder.status());
  const std::string path = folder.path() + "/socket";
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const absl::Cleanup closer = [listener] { close(listener); };
  if (bind(listener, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener, SOMAXCONN) != 0) {
    return absl::ErrnoToStatus(errno, "cannot listen at " + path);
  }

  std::unique_ptr<PythonProcesses> processes(new PythonProcesses);
  processes->sockets_.assign(count, -1);
  ABSL_ASSIGN_OR_RETURN(
      processes->process_,
      Subprocess::Start({python, folder.path() + "/main.py", path, absl::StrCat(count)},
                        {{"OMP_NUM_THREADS", absl::StrCat(threads)},
                         {"MKL_NUM_THREADS", absl::StrCat(threads)}}));
  for (int64_t connected = 0; connected < count && processes->Await(listener, POLLIN);
       ++connected) {
    const int socket = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (socket < 0) return absl::ErrnoToStatus(errno, "cannot accept Python's connection");
    processes->sockets_.at(processes->ReadMessage(socket)["rank"].integer().value_or(0)) = socket;
  }
  ABSL_RETURN_IF_ERROR(processes->status());
  return processes;
}

PythonProcesses::~PythonProcesses() {
  process_.reset();
  for (const int socket : sockets_) close(socket);
}

void PythonProcesses::KeepOutput() {
  while (std::optional<std::string> line = process_->output().Poll()) {
    if (last_lines_.size() == kLinesKept) last_lines_.pop_front();
    last_lines_.push_back(*std::move(line));
  }
}

void PythonProcesses::Fail(std::string_view cause) {
  if (!status_.ok()) return;
  std::optional<int> exit;
  for (int tries = 0; !(exit = process_->PollExit()) && tries < 10; ++tries)
    absl::SleepFor(absl::Milliseconds(kPollMilliseconds));
  KeepOutput();
  const absl::Status ending = exit ? ExitError(*exit) : absl::AbortedError(cause);
  status_ = absl::Status(ending.code(), absl::StrCat("PyTorch's process ", ending.message(),
                                                     last_lines_.empty() ? "" : ": ",
                                                     absl::StrJoin(last_lines_, " ")));
}

bool PythonProcesses::Await(int socket, int16_t events) {
  while (status_.ok()) {
    std::array<pollfd, 2> watched = {{{socket, events}, {process_->output().descriptor(), POLLIN}}};
    poll(watched.data(), watched.size(), kPollMilliseconds);
    if (watched[1].revents != 0) KeepOutput();
    if (watched[0].revents != 0) return true;
    if (process_->PollExit()) Fail("ended");
  }
  return false;
}

void PythonProcesses::Write(int socket, std::span<const std::byte> bytes) {
  while (!bytes.empty() && status_.ok()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes = bytes.subspan(count);
    } else if (errno == EAGAIN || errno == EINTR) {
      Await(socket, POLLOUT);
    } else {
      Fail("has gone");
    }
  }
}

void PythonProcesses::Read(int socket, std::span<std::byte> bytes) {
  while (!bytes.empty() && status_.ok()) {
    const ssize_t count = recv(socket, bytes.data(), bytes.size(), 0);
    if (count > 0) {
      bytes = bytes.subspan(count);
    } else if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      Await(socket, POLLIN);
    } else {
      Fail("has gone");
    }
  }
}

Json PythonProcesses::ReadMessage(int socket) {
  uint64_t length = 0;
  Read(socket, std::as_writable_bytes(std::span(&length, 1)));
  std::string text(status_.ok() ? length : 0, ' ');
  Read(socket, std::as_writable_bytes(std::span(text)));
  return Json::Parse(text).value_or(Json());
}

void PythonProcesses::Ask(Json request, std::span<const SentArray> arrays) {
  Json listed = Json::Array();
  for (const SentArray& array : arrays)
    listed.Append(Json::Array{array.name, array.is_real, array.bytes.size()});
  request.Set("arrays", listed);
  const std::string text = request.Compact();
  const uint64_t length = text.size();
  for (const int socket : sockets_) {
    Write(socket, std::as_bytes(std::span(&length, 1)));
    Write(socket, std::as_bytes(std::span(text)));
    for (const SentArray& array : arrays) Write(socket, array.bytes);
  }
}

// A process that fails says why, and exits. The others may be waiting for it, and then end too.
Json PythonProcesses::Answer(std::vector<ReceivedArray> arrays) {
  Json first;
  for (const int socket : sockets_) {
    const Json reply = ReadMessage(socket);
    if (const std::string* error = reply["error"].string())
      status_.Update(absl::AbortedError(*error));
    if (!status_.ok()) return {};
    if (first.is_null()) first = reply;
    const Json::Array& sizes = *reply["arrays"].array();
    for (size_t i = 0; i < sizes.size(); ++i) {
      const auto size = static_cast<size_t>(sizes[i].integer().value_or(0));
      CHECK(i < arrays.size() && size <= arrays[i].bytes.size()) << "a reply is too long";
      Read(socket, arrays[i].bytes.first(size));
      arrays[i].bytes = arrays[i].bytes.subspan(size);
    }
  }
  for (const ReceivedArray& array : arrays)
    CHECK(!status_.ok() || array.bytes.empty()) << "a reply is too short";
  return first;
}

}  // namespace ablate
