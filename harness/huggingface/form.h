#ifndef HARNESS_HUGGINGFACE_FORM_H_
#define HARNESS_HUGGINGFACE_FORM_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"
#include "harness/huggingface/family.h"
#include "harness/model/model.h"

namespace ablate {

// A model as one of transformers'.
struct Form {
  const ModelFamily* family = nullptr;
  Json config;
  std::unique_ptr<Model> twin;  // as `config` reads back, with any biases that the model lacks
};

// The first family that computes what `model` does, trying `preferred` first if it is not null.
// FailedPrecondition names the parts that the nearest family lacks. Needs no weights.
absl::StatusOr<Form> FindForm(const Model& model, const ModelFamily* preferred = nullptr);

// The model that a config.json describes, with `shape`'s vocabulary and length.
absl::StatusOr<std::unique_ptr<Model>> BuildFromConfig(std::string_view config,
                                                       const TaskShape& shape);

// One of transformers' tensors: its shape, and each value's place in a model's parameter buffer.
struct PlacedTensor {
  std::vector<int64_t> shape;
  std::vector<int64_t> places;
};

// `model` must have every parameter that `link` names.
PlacedTensor Place(const TensorLink& link, const Model& model);

}  // namespace ablate

#endif  // HARNESS_HUGGINGFACE_FORM_H_
