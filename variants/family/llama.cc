// transformers' Llama, and the families that differ from it only by a row of kTraits.

#include "variants/family/llama.h"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "variants/family/common.h"

namespace ablate::llama {
namespace {

using Object = Json::Object;

constexpr Traits kTraits[] = {
    {"llama", "LlamaForCausalLM", Biases::kBoth, Windows::kNone, false, 11008, 0, 0},
    {"mistral", "MistralForCausalLM", Biases::kNone, Windows::kAllLayers, false, 14336, 8, 0},
    {"qwen2", "Qwen2ForCausalLM", Biases::kQueryKeyValue, Windows::kByLayer, false, 22016, 32, 0,
     151936},
    {"qwen3", "Qwen3ForCausalLM", Biases::kAttention, Windows::kByLayer, true, 22016, 32, 128,
     151936},
};

constexpr Module kAttention[] = {
    {"self_attn.q_proj", "mixer.query", true}, {"self_attn.k_proj", "mixer.key", true},
    {"self_attn.v_proj", "mixer.value"},       {"self_attn.o_proj", "mixer.out"},
    {"self_attn.q_norm", "mixer.query", true}, {"self_attn.k_norm", "mixer.key", true},
};

constexpr Module kFeedForward[] = {{"mlp.gate_proj", "feed_forward.gate"},
                                   {"mlp.up_proj", "feed_forward.up"},
                                   {"mlp.down_proj", "feed_forward.down"}};

// Key heads are a share, so that they follow a suite's own `heads`.
Json ReadAttention(const Traits& traits, ConfigFields& fields, int64_t heads, double epsilon) {
  Json mixer = Object{{"kind", "attention"}};
  const bool derived = traits.key_value_heads == 0 || fields.IsNull("num_key_value_heads");
  const int64_t key_heads =
      fields.Count("num_key_value_heads", derived ? heads : traits.key_value_heads);
  if (heads % key_heads != 0) {
    fields.Refuse("num_key_value_heads", "it must divide num_attention_heads");
  }
  if (key_heads < heads) mixer.Set("kv_heads", static_cast<double>(key_heads) / heads);
  if (traits.biases == Biases::kQueryKeyValue) {
    mixer.Set("bias", true);
    mixer.Set("out_bias", false);
  } else if (traits.biases != Biases::kNone && fields.Bool("attention_bias", false)) {
    mixer.Set("bias", true);
  }
  if (traits.qk_norm) {
    mixer.Set("qk_norm", true);
    mixer.Set("norm_epsilon", epsilon);
  }
  if (fields.Real("attention_dropout", 0, 0, 1) > 0) {
    fields.Refuse("attention_dropout", "our dropout is not for attention alone", "dropout");
  }
  return mixer;
}

}  // namespace

ModelDescription Read(const Traits& traits, ConfigFields& fields) {
  fields.Ignore({"pretraining_tp"});
  const int64_t width = fields.Count("hidden_size", traits.width);
  const int64_t heads = fields.Count("num_attention_heads", traits.heads);
  if (traits.model_type == "llama" && width % heads != 0) {
    fields.Refuse("num_attention_heads", "it must divide hidden_size");
  }
  const int64_t head_width =
      fields.Count("head_dim", traits.head_dim > 0 ? traits.head_dim : width / heads);
  const double epsilon = fields.Real("rms_norm_eps", traits.epsilon, 1e-30, 1);
  Json keys = Object{
      {"architecture", "decoder"},
      {"layers", fields.Count("num_hidden_layers", traits.layers, 1, 1024)},
      {"width", width},
      {"heads", heads},
      {"head_width", head_width},
      {"ffn_width", fields.Count("intermediate_size", traits.intermediate_size)},
      {"embedding", Object{{"kind", "table"},
                           {"scaled", false},
                           {"tie_output", fields.Bool("tie_word_embeddings", traits.tied)}}},
      {"position", ReadRope(fields, traits.rope, head_width)},
      {"norm", Object{{"kind", "rmsnorm"}, {"epsilon", epsilon}}},
      {"mixer", ReadAttention(traits, fields, heads, epsilon)},
      {"feed_forward",
       Object{{"kind", "gated"},
              {"share", 1},
              {"bias", traits.biases == Biases::kBoth && fields.Bool("mlp_bias", false)}}},
      {"activation", ReadActivation(fields, traits.activation_field,
                                    fields.Text(traits.activation_field, traits.activation))},
      {"output", Object{{"kind", "softmax"}, {"z_loss", 0}}},
      {"init", Object{{"kind", "gpt2"},
                      {"deviation", fields.Real("initializer_range", 0.02, 0, 1e3)},
                      {"depth_scaled", false}}}};
  ReadWindows(traits.windows, fields, keys);
  return {keys, fields.Count("vocab_size", traits.vocabulary)};
}

Json Write(const Traits& traits, const Model& model) {
  const ModelConfig& sizes = model.config();
  const int64_t attending = FirstLayerWith(model, Slot::kMixer, "attention");
  const int64_t key_width =
      Columns(model, InLayer(attending, "mixer.key.weight"), sizes.heads * sizes.head_width);
  const int64_t key_heads = std::max<int64_t>(1, key_width / sizes.head_width);
  Json config = Object{{"num_hidden_layers", sizes.layers},
                       {"hidden_size", sizes.width},
                       {"num_attention_heads", sizes.heads},
                       {"num_key_value_heads", sizes.heads % key_heads == 0 ? key_heads : 1},
                       {"head_dim", sizes.head_width},
                       {"intermediate_size", HiddenWidth(model)},
                       {"rms_norm_eps", ComponentOf(model, Slot::kNorm)["epsilon"]},
                       {"tie_word_embeddings", TiesOutput(model)}};
  config.Set(traits.activation_field, WriteActivation(model, traits.activation));
  if (traits.biases == Biases::kAttention || traits.biases == Biases::kBoth) {
    config.Set("attention_bias", ComponentOf(model, Slot::kMixer, 0)["bias"] == true);
  }
  if (traits.biases == Biases::kBoth) {
    config.Set("mlp_bias", ComponentOf(model, Slot::kFeedForward, 0)["bias"] == true);
  }
  WriteRope(model, config);
  WriteWindows(traits.windows, model, config);
  return config;
}

void Normalize(Slot slot, const Model& model, Json& component) {
  NormalizeCommon(slot, model, component);
  if (slot == Slot::kPosition && component["kind"] == "rope") {
    component.Set("share", static_cast<double>(TurningChannels(model)) / model.config().head_width);
  }
  if (slot != Slot::kMixer) return;
  Clear(component, {"kv_heads"});
  component.Set("window", WindowOf(model, component));
}

void LinkModules(const Model& model, int64_t layer, std::span<const Module> modules,
                 double gain_shift, std::vector<TensorLink>& links) {
  for (const Module& module : modules) {
    const auto link = [&](std::string_view their_end, std::string_view our_end, double shift) {
      const std::string ours = InLayer(layer, absl::StrCat(module.ours, our_end));
      if (FindParameter(model, ours) == nullptr) return;
      links.push_back(
          {.theirs = absl::StrCat("model.layers.", layer, ".", module.theirs, their_end),
           .ours = {ours},
           .transposed = true,
           .rotary_width = module.rotated ? model.config().head_width : 0,
           .turning = TurningChannels(model),
           .shift = shift});
    };
    if (module.theirs.ends_with("norm")) {
      link(".weight", ".gain", gain_shift);
    } else {
      link(".weight", ".weight", 0);
      link(".bias", ".bias", 0);
    }
  }
}

std::vector<TensorLink> Links(const Model& model, std::span<const Module> norms, double gain_shift,
                              double table_scale) {
  std::vector<TensorLink> links;
  const double final_factor = LinkTables(model, "model.embed_tokens.weight", links, table_scale);
  links.push_back({.theirs = "model.norm.weight",
                   .ours = {"decoder.final_norm.gain"},
                   .factor = final_factor,
                   .shift = gain_shift});
  for (int64_t layer = 0; layer < model.config().layers; ++layer) {
    LinkModules(model, layer, norms, gain_shift, links);
    if (ComponentOf(model, Slot::kMixer, layer)["kind"] == "attention") {
      LinkModules(model, layer, kAttention, gain_shift, links);
    }
    LinkModules(model, layer, kFeedForward, gain_shift, links);
  }
  return links;
}

namespace {

const bool kRegistered = std::ranges::all_of(kTraits, [](const Traits& traits) {
  return RegisterFamily({traits.model_type, traits.model_class, std::bind_front(Read, traits),
                         std::bind_front(Write, traits), Normalize,
                         [](const Model& model) { return Links(model, kPreNorms); }});
});

}  // namespace
}  // namespace ablate::llama
