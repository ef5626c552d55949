#ifndef HARNESS_HUGGINGFACE_FAMILY_H_
#define HARNESS_HUGGINGFACE_FAMILY_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/registry.h"
#include "harness/huggingface/config_fields.h"
#include "harness/model/model.h"

namespace ablate {

// A configuration, in our terms.
struct ModelDescription {
  Json keys;  // as under a suite's `model`, with the architecture and all five sizes
  int64_t vocabulary = 0;
  std::optional<int64_t> length;  // if its parameters depend on it

  // If not null, gives `keys` for a suite's sizes: for options that are counts, and should follow.
  std::function<Json(const ModelConfig& sizes)> keys_at;
};

// One of transformers' tensors, as made from ours.
struct TensorLink {
  std::string theirs;
  std::vector<std::string> ours;  // side by side along their last axis
  double factor = 1;              // from ours to theirs
  bool transposed = false;

  // If not 0, our last axis is heads this wide, in which rope turns channels 2m and 2m + 1
  // together. transformers turns m and m + half.
  int64_t rotary_width = 0;  // applies to the first of `ours`
  int64_t turning = 0;       // if not 0, only so many of a head's channels turn

  double shift = 0;            // added after the factor
  int64_t groups = 1;          // each of `ours` is cut in so many, and they take turns
  int64_t expert = -1;         // if not negative, the link is to this index of our first axis
  std::vector<int64_t> shape;  // theirs, if it has axes of 1 that ours lacks, or the reverse
};

// A model of transformers that `from` reads and `export` writes.
struct ModelFamily {
  std::string_view model_type;   // "llama"
  std::string_view model_class;  // "LlamaForCausalLM"

  std::function<ModelDescription(ConfigFields&)> read;

  // The configuration that comes nearest to `model`, which may be of any kind. It is read back,
  // and the model has this form only if that gives its components and its tensors' shapes.
  std::function<Json(const Model& model)> write;

  // For that comparison: clears the options of a slot's component that only affect training, or
  // that the weights and their shapes take up, and puts the others in one form.
  std::function<void(Slot, const Model&, Json& component)> normalize;

  // For a model that has this form. A link may name a bias that the model lacks, which is zero.
  std::function<std::vector<TensorLink>(const Model&)> links;

  // The model_type, if any, of a larger model whose text_config is of this family.
  std::string_view outer_type;
  bool heads_divide_width = false;  // or transformers refuses it, whatever a head's width
  std::string_view source_file;     // set on registration
};

using ModelFamilies = Registry<ModelFamily, &ModelFamily::model_type>;

// Call at namespace scope.
inline bool RegisterFamily(ModelFamily family,
                           std::source_location where = std::source_location::current()) {
  return ModelFamilies::Add(std::move(family), where);
}

// A slot's kind and options, in one layer if `layer` is not negative.
Json ComponentOf(const Model& model, Slot slot, int64_t layer = -1, Side side = Side::kDecoder);

// Null if there is none.
const ParameterStore::Entry* FindParameter(const Model& model, std::string_view name);

}  // namespace ablate

#endif  // HARNESS_HUGGINGFACE_FAMILY_H_
