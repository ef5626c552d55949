#ifndef HARNESS_HUGGINGFACE_MODEL_FOLDER_H_
#define HARNESS_HUGGINGFACE_MODEL_FOLDER_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "base/json.h"
#include "harness/huggingface/form.h"
#include "harness/task/task.h"

namespace ablate {

// The files that transformers loads, by name: config.json, model.safetensors and the tokenizer's.
// `model` is initialised, and `origin` goes into the configuration as "ablate".
std::map<std::string, std::string> ModelFiles(const Model& model, const Form& form,
                                              const TokenizerFiles& tokenizer, Json origin);

// AlreadyExists if an export would replace anything in `folder` but an earlier export.
absl::Status CheckExportFolder(const std::string& folder);

// Also removes the files of an earlier export that `files` lacks.
absl::Status WriteModelFiles(const std::map<std::string, std::string>& files,
                             const std::string& folder);

}  // namespace ablate

#endif  // HARNESS_HUGGINGFACE_MODEL_FOLDER_H_
