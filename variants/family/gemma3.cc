// transformers' Gemma 3: Llama with norms on both sides of each sublayer, windows in most layers
// and a rope base of their own there, and a scaled input table. Its norms store gain - 1.

#include <algorithm>
#include <cmath>
#include <string_view>
#include <vector>

#include "variants/family/common.h"
#include "variants/family/llama.h"

namespace ablate::llama {
namespace {

constexpr Traits kGemma3 = {.model_type = "gemma3_text",
                            .model_class = "Gemma3ForCausalLM",
                            .biases = Biases::kAttention,
                            .windows = Windows::kPeriodic,
                            .qk_norm = true,
                            .intermediate_size = 9216,
                            .key_value_heads = 4,
                            .head_dim = 256,
                            .vocabulary = 262208,
                            .layers = 26,
                            .width = 2304,
                            .heads = 8,
                            .tied = true,
                            .activation = "gelu_pytorch_tanh",
                            .activation_field = "hidden_activation",
                            .rope = {.parameters = "rope_parameters.full_attention", .base = 1e6}};

constexpr Module kGemmaNorms[] = {
    {"input_layernorm", "mixer.residual.norm"},
    {"post_attention_layernorm", "mixer.residual.norm_after"},
    {"pre_feedforward_layernorm", "feed_forward.residual.norm"},
    {"post_feedforward_layernorm", "feed_forward.residual.norm_after"}};

double ReadLocalBase(ConfigFields& fields) {
  constexpr std::string_view kType = "rope_parameters.sliding_attention.rope_type";
  if (fields.Text(kType, "default") != "default") {
    fields.Refuse(kType, "our rope is not scaled in layers with a window", "position");
  }
  return fields.Real("rope_parameters.sliding_attention.rope_theta",
                     fields.Real("rope_local_base_freq", 1e4, 1, 1e30), 1, 1e30);
}

ModelDescription ReadGemma3(ConfigFields& fields) {
  ModelDescription model = Read(kGemma3, fields);
  fields.Ignore({"cache_implementation"});
  if (fields.Bool("use_bidirectional_attention", false)) {
    fields.Refuse("use_bidirectional_attention", "our decoders are causal");
  }
  if (fields.Has("attn_logit_softcapping")) {
    fields.Refuse("attn_logit_softcapping",
                  "Gemma applies it and transformers does not; remove it, and set mixer.soft_cap "
                  "if you want it");
  }
  model.keys.Set("residual", "sandwich");
  SetOption(model.keys, "embedding", "scaled", true);
  SetOption(model.keys, "position", "local_base", ReadLocalBase(fields));
  SetOption(model.keys, "output", "soft_cap", fields.Real("final_logit_softcapping", 0, 0, 1e6));

  // Scores are divided by its root. It keeps its proportion to a suite's own head_width.
  const double scalar = fields.Real("query_pre_attn_scalar", 256, 1e-9, 1e12);
  const double proportion = scalar / *model.keys["head_width"].number();
  if (proportion == 1) return model;
  model.keys_at = [stated = model.keys, proportion](const ModelConfig& sizes) {
    Json keys = stated;
    SetOption(keys, "mixer", "scale", 1 / std::sqrt(proportion * sizes.head_width));
    return keys;
  };
  return model;
}

double ScaleOf(const Model& model, const Json& attention) {
  return attention["scale"].number().value_or(1 / std::sqrt(model.config().head_width));
}

Json WriteGemma3(const Model& model) {
  Json config = Write(kGemma3, model);
  const Json rope = ComponentOf(model, Slot::kPosition);
  config.Set("rope_local_base_freq", rope[rope["local_base"].is_null() ? "base" : "local_base"]);
  const double scale = ScaleOf(model, ComponentOf(model, Slot::kMixer, 0));
  config.Set("query_pre_attn_scalar", std::llround(std::min(1 / (scale * scale), 1e12)));
  const Json cap = ComponentOf(model, Slot::kOutput)["soft_cap"];
  config.Set("final_logit_softcapping", cap.number().value_or(0) > 0 ? cap : Json());
  return config;
}

void NormalizeGemma3(Slot slot, const Model& model, Json& component) {
  Normalize(slot, model, component);
  if (slot == Slot::kMixer) component.Set("scale", ScaleOf(model, component));
  if (slot == Slot::kPosition && component["local_base"].is_null() &&
      component["stretch"].number() == 1) {
    component.Set("local_base", component["base"]);
  }
}

std::vector<TensorLink> LinksOfGemma3(const Model& model) {
  return Links(model, kGemmaNorms, /*gain_shift=*/-1,
               /*table_scale=*/std::sqrt(model.config().width));
}

const bool kRegistered =
    RegisterFamily({kGemma3.model_type, kGemma3.model_class, ReadGemma3, WriteGemma3,
                    NormalizeGemma3, LinksOfGemma3, "gemma3", /*heads_divide_width=*/true});

}  // namespace
}  // namespace ablate::llama
