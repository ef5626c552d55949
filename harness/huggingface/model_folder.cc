#include "harness/huggingface/model_folder.h"

#include <algorithm>
#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/output_files.h"
#include "harness/run/safetensors.h"

namespace ablate {
namespace {

constexpr const char* kConfigFile = "config.json";
constexpr const char* kWeightsFile = "model.safetensors";
constexpr const char* kOriginKey = "ablate";

std::vector<std::string> ExportNames() {
  return {kConfigFile, "model.py", kWeightsFile, "tokenizer.json", "tokenizer_config.json"};
}

// An earlier release left no manifest. transformers adds its version when it saves a model again.
bool IsUnlistedExport(const std::string& folder) {
  const Json config =
      Json::Parse(ReadFile(absl::StrCat(folder, "/", kConfigFile)).value_or("")).value_or(Json());
  return !config[kOriginKey].is_null() && config["transformers_version"].is_null() &&
         ReadFile(absl::StrCat(folder, "/", kManifestName)).value_or("").empty();
}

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
  return CheckOutputs(folder, ExportNames(),
                      [ours = IsUnlistedExport(folder)](auto) { return ours; });
}

absl::Status WriteModelFiles(const std::map<std::string, std::string>& files,
                             const std::string& folder) {
  return WriteOutputs(
      folder, files, [ours = IsUnlistedExport(folder)](auto) { return ours; }, ExportNames());
}

}  // namespace ablate
