// transformers' OLMo 2: Llama with each norm after its sublayer, and norms that span all heads'
// queries and keys.

#include <functional>

#include "variants/family/llama.h"

namespace ablate::llama {
namespace {

using Object = Json::Object;

constexpr Traits kOlmo2 = {.model_type = "olmo2",
                           .model_class = "Olmo2ForCausalLM",
                           .biases = Biases::kAttention,
                           .windows = Windows::kNone,
                           .qk_norm = false,
                           .intermediate_size = 11008,
                           .vocabulary = 50304,
                           .epsilon = 1e-5};

constexpr Module kOlmoNorms[] = {{"post_attention_layernorm", "mixer.residual.norm"},
                                 {"post_feedforward_layernorm", "feed_forward.residual.norm"},
                                 {"self_attn.q_norm", "mixer.hooks.norm.query", true},
                                 {"self_attn.k_norm", "mixer.hooks.norm.key", true}};

ModelDescription ReadOlmo2(ConfigFields& fields) {
  ModelDescription model = Read(kOlmo2, fields);
  const Json norm = Object{
      {"kind", "head_norm"}, {"across_heads", true}, {"epsilon", model.keys["norm"]["epsilon"]}};
  model.keys.Set("residual", "output_norm");
  model.keys.Set("hooks", Object{{"norm", norm}});
  return model;
}

const bool kRegistered = RegisterFamily(
    {kOlmo2.model_type, kOlmo2.model_class, ReadOlmo2, std::bind_front(Write, kOlmo2), Normalize,
     [](const Model& model) { return Links(model, kOlmoNorms); }});

}  // namespace
}  // namespace ablate::llama
