#include "harness/run/weights.h"

#include <map>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/files.h"
#include "base/sha256.h"
#include "harness/run/safetensors.h"

namespace ablate {
namespace {

constexpr const char* kChecksumKey = "checksum";
constexpr const char* kNoteKey = "progress";
constexpr const char* kParametersKey = "parameters";
constexpr const char* kOptimizerKey = "optimizer";
constexpr const char* kBestKey = "best_parameters";

std::string Checksum(const Safetensors& content) {
  std::string digests;
  for (const auto& [key, value] : content.metadata) {
    if (key != kChecksumKey) absl::StrAppend(&digests, key, "=", Sha256(value));
  }
  for (const auto& [name, tensor] : content.tensors) {
    absl::StrAppend(&digests, name, "[", absl::StrJoin(tensor.shape, ","), "]",
                    Sha256(tensor.bytes));
  }
  return Sha256(digests);
}

absl::Status Save(Safetensors content, const std::string& path) {
  std::string checksum = Checksum(content);
  content.metadata[kChecksumKey] = std::move(checksum);
  return WriteFileAtomically(path, EncodeSafetensors(content));
}

absl::Status Damaged(const std::string& path, std::string_view cause) {
  return absl::DataLossError(absl::StrCat(path, " is damaged: ", cause));
}

// The result points into `file`, which is filled from `path`.
absl::StatusOr<Safetensors> Load(const std::string& path, std::string& file) {
  ABSL_ASSIGN_OR_RETURN(file, ReadFile(path));
  absl::StatusOr<Safetensors> content = ParseSafetensors(file);
  if (!content.ok()) return Damaged(path, content.status().message());
  if (content->metadata[kChecksumKey] != Checksum(*content)) {
    return Damaged(path, "its checksum is wrong");
  }
  return content;
}

std::vector<int64_t> Extents(const Shape& shape) {
  std::vector<int64_t> extents(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) extents[axis] = shape[axis];
  return extents;
}

}  // namespace

absl::Status SaveWeights(const Model& model, const std::string& path) {
  Safetensors content;
  for (const auto& entry : model.parameters().entries()) {
    content.tensors[entry.name] =
        TensorBytes::Of(Extents(entry.shape), model.parameters().values(entry));
  }
  return Save(std::move(content), path);
}

absl::Status LoadWeights(const std::string& path, Model& model) {
  std::string file;
  ABSL_ASSIGN_OR_RETURN(const Safetensors content, Load(path, file));
  for (const auto& entry : model.parameters().entries()) {
    const auto stored = content.tensors.find(entry.name);
    if (stored == content.tensors.end() || stored->second.shape != Extents(entry.shape)) continue;
    stored->second.CopyTo(model.parameters().values(entry));
  }
  return absl::OkStatus();
}

std::vector<std::string> ParametersNotIn(const Model& source, const Model& model) {
  std::map<std::string, std::vector<int64_t>> shapes;
  for (const auto& entry : source.parameters().entries()) shapes[entry.name] = Extents(entry.shape);
  std::vector<std::string> names;
  for (const auto& entry : model.parameters().entries()) {
    const auto same = shapes.find(entry.name);
    if (same == shapes.end() || same->second != Extents(entry.shape)) names.push_back(entry.name);
  }
  return names;
}

absl::Status SaveCheckpoint(TrainingState state, const std::string& note, const std::string& path) {
  const auto flat = [](std::span<float> values) {
    return TensorBytes::Of({std::ssize(values)}, values);
  };
  Safetensors content = {
      .tensors = {{kParametersKey, flat(state.parameters)}, {kOptimizerKey, flat(state.optimizer)}},
      .metadata = {{kNoteKey, note}}};
  if (!state.best_parameters.empty()) content.tensors[kBestKey] = flat(state.best_parameters);
  return Save(std::move(content), path);
}

absl::Status LoadCheckpoint(const std::string& path,
                            absl::FunctionRef<bool(const std::string& note)> accept,
                            TrainingState state) {
  std::string file;
  ABSL_ASSIGN_OR_RETURN(Safetensors content, Load(path, file));
  const TensorBytes& parameters = content.tensors[kParametersKey];
  const TensorBytes& optimizer = content.tensors[kOptimizerKey];
  const TensorBytes& best = content.tensors[kBestKey];
  if (parameters.bytes.size() != state.parameters.size_bytes() ||
      best.bytes.size() != state.best_parameters.size_bytes() ||
      optimizer.bytes.size() != state.optimizer.size_bytes()) {
    return Damaged(path, "it does not fit the model");
  }
  if (!accept(content.metadata[kNoteKey])) return absl::OkStatus();
  parameters.CopyTo(state.parameters);
  optimizer.CopyTo(state.optimizer);
  if (!best.bytes.empty()) best.CopyTo(state.best_parameters);
  return absl::OkStatus();
}

}  // namespace ablate
