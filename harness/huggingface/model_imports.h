#ifndef HARNESS_HUGGINGFACE_MODEL_IMPORTS_H_
#define HARNESS_HUGGINGFACE_MODEL_IMPORTS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/huggingface/family.h"
#include "harness/variant/patch.h"

namespace ablate {

// What a Hugging Face configuration says, in our terms.
struct ImportedModel {
  const ModelFamily* family = nullptr;
  ModelConfig sizes;  // with the architecture and the dropout, and no components
  Patch components;
  int64_t vocabulary = 0;
  std::optional<int64_t> length;  // if its parameters depend on it

  std::map<std::string, absl::Status> refusals;  // each lapses if the suite sets this model key
  std::vector<std::string> notes;

  // If not null, `components` for a suite's sizes.
  std::function<absl::StatusOr<Patch>(const ModelConfig& sizes)> components_at;
};

// `file` names the text of a config.json in errors.
absl::StatusOr<ImportedModel> ImportModel(std::string_view text, std::string_view file);

// The files that a suite's `from` keys name, each read once.
class ModelImports {
 public:
  using Texts = std::map<std::string, std::string>;

  // `known` is what texts() gave earlier, and stands in for the files.
  ModelImports(std::string folder, Texts known)
      : folder_(std::move(folder)), texts_(std::move(known)) {}

  absl::StatusOr<std::shared_ptr<const ImportedModel>> Get(const Node& from);

  const Texts& texts() const { return texts_; }

 private:
  std::string folder_;
  Texts texts_;  // by the path as it was written
  std::map<std::string, std::shared_ptr<const ImportedModel>> models_;
};

}  // namespace ablate

#endif  // HARNESS_HUGGINGFACE_MODEL_IMPORTS_H_
