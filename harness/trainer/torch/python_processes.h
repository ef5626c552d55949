#ifndef HARNESS_TRAINER_TORCH_PYTHON_PROCESSES_H_
#define HARNESS_TRAINER_TORCH_PYTHON_PROCESSES_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "base/process/subprocess.h"

namespace ablate {

// What the Python that ABLATE_PYTHON names, or else the first in PATH, has.
struct TorchInstallation {
  std::string version;
  int64_t gpus = 0;
  int64_t gpu_bytes = 0;  // of the smallest
  std::string why_no_gpu;

  void VisitFields(auto& field) {
    field("version", version);
    field("gpus", gpus);
    field("gpu_bytes", gpu_bytes);
    field("why_no_gpu", why_no_gpu);
  }
};

// FailedPrecondition says what to install.
absl::StatusOr<TorchInstallation> InspectTorch();

// Four-byte numbers that go with a request.
struct SentArray {
  template <typename T>
  SentArray(std::string_view own_name, std::span<const T> values)
      : name(own_name), is_real(std::is_same_v<T, float>), bytes(std::as_bytes(values)) {}
  template <typename T>
  SentArray(std::string_view own_name, const std::vector<T>& values)
      : SentArray(own_name, std::span<const T>(values)) {}

  std::string_view name;
  bool is_real;
  std::span<const std::byte> bytes;
};

// Where a reply's numbers go: those of each process after those of the one before.
struct ReceivedArray {
  template <typename T>
  ReceivedArray(std::span<T> values)  // NOLINT(google-explicit-constructor)
      : bytes(std::as_writable_bytes(values)) {}

  std::span<std::byte> bytes;
};

// The processes that run python/main.py: one, or several under torchrun. Each gets every request.
// A message is the length of some JSON in 8 bytes, that JSON, and then the bytes of the arrays that
// it lists.
class PythonProcesses {
 public:
  static absl::StatusOr<std::unique_ptr<PythonProcesses>> Start(int64_t count, int threads);
  PythonProcesses(const PythonProcesses&) = delete;
  PythonProcesses& operator=(const PythonProcesses&) = delete;
  ~PythonProcesses();

  int64_t count() const { return std::ssize(sockets_); }

  // Each Ask is followed by one Answer, which gives the first process's reply.
  void Ask(Json request, std::span<const SentArray> arrays = {});
  Json Answer(std::vector<ReceivedArray> arrays = {});

  // After an error, the two above do nothing.
  const absl::Status& status() const { return status_; }

 private:
  PythonProcesses() = default;

  // Waits until `socket` is ready for `events`. False if the processes have failed.
  bool Await(int socket, int16_t events);
  void Fail(std::string_view cause);
  void Write(int socket, std::span<const std::byte> bytes);
  void Read(int socket, std::span<std::byte> bytes);
  Json ReadMessage(int socket);
  void KeepOutput();

  std::unique_ptr<Subprocess> process_;
  std::vector<int> sockets_;  // by rank
  std::deque<std::string> last_lines_;
  absl::Status status_;
};

}  // namespace ablate

#endif  // HARNESS_TRAINER_TORCH_PYTHON_PROCESSES_H_
