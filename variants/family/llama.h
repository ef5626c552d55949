#ifndef VARIANTS_FAMILY_LLAMA_H_
#define VARIANTS_FAMILY_LLAMA_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/export/family.h"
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

// For those of Llama's tensors that the model has.
std::vector<TensorLink> Links(const Model& model);

}  // namespace ablate::llama

#endif  // VARIANTS_FAMILY_LLAMA_H_
