#include "harness/export/model_folder.h"

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <span>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "harness/run/safetensors.h"

namespace ablate {
namespace {

constexpr const char* kConfigFile = "config.json";
constexpr const char* kWeightsFile = "model.safetensors";
constexpr const char* kOriginKey = "ablate";
constexpr std::array kFiles = {kConfigFile, kWeightsFile, "tokenizer.json",
                               "tokenizer_config.json"};

std::string EncodeWeights(const Model& model, const Form& form) {
  const ParameterStore& layout = form.twin->parameters();
  std::vector<float> buffer(layout.buffer_size());
  for (const ParameterStore::Entry& entry : model.parameters().entries()) {
    std::ranges::copy(model.parameters().values(entry),
                      &buffer[FindParameter(*form.twin, entry.name)->offset]);
  }
  Safetensors content = {.metadata = {{"format", "pt"}}};
  std::deque<std::vector<float>> tensors;
  int64_t linked = 0;
  for (const TensorLink& link : form.family->links(model)) {
    PlacedTensor placed = Place(link, *form.twin);
    std::vector<float>& values = tensors.emplace_back(placed.places.size());
    std::ranges::transform(placed.places, values.begin(),
                           [&](int64_t place) { return buffer[place] * link.factor + link.shift; });
    content.tensors[link.theirs] = TensorBytes::Of(std::move(placed.shape), values);
    linked += std::ssize(values);
  }
  CHECK_EQ(linked, layout.count()) << form.family->model_type << "'s links miss some parameters";
  return EncodeSafetensors(content);
}

}  // namespace

std::map<std::string, std::string> ModelFiles(const Model& model, const Form& form,
                                              const TokenizerFiles& tokenizer, Json origin) {
  Json config = form.config;
  config.Set("bos_token_id", Json());
  config.Set("eos_token_id", tokenizer.end_token);
  config.Set("pad_token_id", Json());
  if (model.config().architecture == Architecture::kEncoderDecoder) {
    config.Set("pad_token_id", tokenizer.end_token.value_or(0));  // T5 needs one to shift labels
    config.Set("decoder_start_token_id", tokenizer.separator_token);
  }
  config.Set(kOriginKey, std::move(origin));
  std::map<std::string, std::string> files = tokenizer.files;
  files[kConfigFile] = config.Pretty() + "\n";
  files[kWeightsFile] = EncodeWeights(model, form);
  return files;
}

absl::Status CheckExportFolder(const std::string& folder) {
  const std::filesystem::path path = folder;
  std::error_code error;
  if (std::filesystem::exists(path, error) && !std::filesystem::is_directory(path, error)) {
    return absl::AlreadyExistsError(absl::StrCat(folder, " is a file; --out takes a folder"));
  }
  const std::string config = ReadFile(path / kConfigFile).value_or("");
  if (!Json::Parse(config).value_or(Json())[kOriginKey].is_null()) return absl::OkStatus();
  for (const char* const name : kFiles) {
    if (!std::filesystem::exists(path / name, error)) continue;
    return absl::AlreadyExistsError(absl::StrCat(
        (path / name).string(), " is not from an earlier export; give --out another folder"));
  }
  return absl::OkStatus();
}

// The configuration comes first, since it marks the folder as an export's. The old weights are gone
// by then, so an export that is cut short cannot be loaded as a mixture of two.
absl::Status WriteModelFiles(const std::map<std::string, std::string>& files,
                             const std::string& folder) {
  const std::filesystem::path path = folder;
  for (const char* const name : std::span(kFiles).subspan(1)) {
    std::error_code ignored;
    std::filesystem::remove(path / name, ignored);
  }
  for (const auto& [name, content] : files) {
    ABSL_RETURN_IF_ERROR(WriteFileAtomically(path / name, content));
  }
  return absl::OkStatus();
}

}  // namespace ablate
