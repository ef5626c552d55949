#ifndef VARIANTS_FAMILY_LLAMA_H_
#define VARIANTS_FAMILY_LLAMA_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "harness/huggingface/family.h"
#include "variants/family/rope_fields.h"
#include "variants/family/window_fields.h"

// The parts of transformers' Llama, for the families that build on it.
namespace ablate::llama {

enum class Biases : uint8_t {
  kNone,
  kQueryKeyValue,  // always
  kAttention,      // as attention_bias says
  kBoth,           // and the feed-forward's, as mlp_bias says
};

struct Traits {
  std::string_view model_type, model_class;
  Biases biases;
  Windows windows;
  bool qk_norm;

  // Their defaults; 0 where it is derived.
  int64_t intermediate_size, key_value_heads, head_dim;
  int64_t vocabulary = 32000, layers = 32, width = 4096, heads = 32;
  double epsilon = 1e-6;
  bool tied = false;
  std::string_view activation = "silu";

  std::string_view activation_field = "hidden_act";
  RopeTraits rope;
};

ModelDescription Read(const Traits& traits, ConfigFields& fields);
Json Write(const Traits& traits, const Model& model);
void Normalize(Slot slot, const Model& model, Json& component);

// A norm or a linear layer, by its names within a layer.
struct Module {
  std::string_view theirs, ours;
  bool rotated = false;  // its outputs are heads that rope turns
};

inline constexpr Module kPreNorms[] = {{"input_layernorm", "mixer.residual.norm"},
                                       {"post_attention_layernorm", "feed_forward.residual.norm"}};

// For the tensors of those modules that the layer has. `gain_shift` is added to a norm's gains.
void LinkModules(const Model& model, int64_t layer, std::span<const Module> modules,
                 double gain_shift, std::vector<TensorLink>& links);

// For the tables, the final norm, and each layer's `norms`, attention and gated feed-forward.
// `table_scale` multiplies their input table.
std::vector<TensorLink> Links(const Model& model, std::span<const Module> norms,
                              double gain_shift = 0, double table_scale = 1);

}  // namespace ablate::llama

#endif  // VARIANTS_FAMILY_LLAMA_H_
