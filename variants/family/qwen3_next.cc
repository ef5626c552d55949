// transformers' Qwen3-Next: Gated DeltaNet with gated attention in some layers, and routed experts
// beside a shared one. Its norms store gain - 1, but for DeltaNet's own.

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "variants/family/common.h"
#include "variants/family/llama.h"

namespace ablate::llama {
namespace {

using Object = Json::Object;

constexpr Traits kQwen3Next = {.model_type = "qwen3_next",
                               .model_class = "Qwen3NextForCausalLM",
                               .biases = Biases::kNone,
                               .windows = Windows::kNone,
                               .qk_norm = true,
                               .intermediate_size = 5632,
                               .key_value_heads = 2,
                               .head_dim = 256,
                               .vocabulary = 151936,
                               .layers = 48,
                               .width = 2048,
                               .heads = 16,
                               .rope = {.share = 0.25}};

constexpr const char* kFull = "full_attention";
constexpr const char* kLinear = "linear_attention";

struct DeltaSizes {
  int64_t key_heads, value_heads, key_width, value_width;
};

// With the defaults of variants/recurrent/deltanet.cc.
DeltaSizes DeltaSizesOf(const Model& model, const Json& deltanet) {
  const int64_t key_heads = deltanet["key_heads"].integer().value_or(model.config().heads);
  return {key_heads, deltanet["value_heads"].integer().value_or(key_heads),
          deltanet["key_width"].integer().value_or(model.config().head_width),
          deltanet["value_width"].integer().value_or(model.config().head_width)};
}

void SetSizes(const DeltaSizes& sizes, Json& deltanet) {
  deltanet.Set("key_heads", sizes.key_heads);
  deltanet.Set("value_heads", sizes.value_heads);
  deltanet.Set("key_width", sizes.key_width);
  deltanet.Set("value_width", sizes.value_width);
}

// A configuration, from which the keys at any size follow.
struct Hybrid {
  Json keys;  // as if all layers had attention and no experts
  DeltaSizes delta;
  int64_t taps;
  Json experts;
  std::vector<bool> attends, routes;  // by layer

  Json operator()(const ModelConfig& sizes) const {
    Json result = keys;
    Json rules;
    result.Set("layers", sizes.layers);
    Json::Array attending = Repeated(attends, sizes.layers);
    if (attending.empty() && std::ranges::count(attends, true) > 0) attending = {sizes.layers};
    if (attending.empty()) {
      result.Set("position", "none");
    } else {
      result.Set("hooks", Object{{"gate", "output_gate"}});
    }
    if (std::ssize(attending) < sizes.layers) {
      result.Set("mixer", DeltaNetAt(sizes));
      if (!attending.empty()) rules.Append(Object{{"layers", attending}, {"mixer", keys["mixer"]}});
    }
    const Json::Array routing = Repeated(routes, sizes.layers);
    if (std::ssize(routing) == sizes.layers) {
      result.Set("feed_forward", experts);
    } else if (!routing.empty()) {
      rules.Append(Object{{"layers", routing}, {"feed_forward", experts}});
    }
    if (!rules.is_null()) result.Set("by_layer", rules);
    return result;
  }

  // The chosen layers, from 1, when the pattern is cut or repeated.
  static Json::Array Repeated(const std::vector<bool>& pattern, int64_t layers) {
    Json::Array chosen;
    for (int64_t i = 0; i < layers; ++i) {
      if (pattern[i % pattern.size()]) chosen.emplace_back(i + 1);
    }
    return chosen;
  }

  // Its heads and their widths keep their proportions to attention's.
  Json DeltaNetAt(const ModelConfig& sizes) const {
    const auto scaled = [&](int64_t count, int64_t size, std::string_view key) {
      return std::max<int64_t>(1, std::llround(count * size / *keys[key].number()));
    };
    const int64_t key_heads = scaled(delta.key_heads, sizes.heads, "heads");
    Json deltanet = Object{{"kind", "deltanet"},
                           {"decay", "head"},
                           {"gate", "swish"},
                           {"taps", taps},
                           {"epsilon", keys["norm"]["epsilon"]}};
    SetSizes({key_heads, key_heads * delta.value_heads / delta.key_heads,
              scaled(delta.key_width, sizes.head_width, "head_width"),
              scaled(delta.value_width, sizes.head_width, "head_width")},
             deltanet);
    return deltanet;
  }
};

std::vector<bool> AttendingLayers(ConfigFields& fields, int64_t layers) {
  const int64_t interval = fields.Count("full_attention_interval", 4);
  const std::vector<std::string> types = fields.Texts("layer_types");
  const bool listed = std::ssize(types) == layers;
  if (!listed && !types.empty()) fields.Refuse("layer_types", "it must have one for each layer");
  std::vector<bool> attends(layers);
  for (int64_t i = 0; i < layers; ++i) {
    attends[i] = listed ? types[i] == kFull : (i + 1) % interval == 0;
    if (listed && !attends[i] && types[i] != kLinear) {
      fields.Refuse("layer_types", "we know full_attention and linear_attention, not " + types[i]);
    }
  }
  return attends;
}

std::vector<bool> RoutingLayers(ConfigFields& fields, int64_t layers, bool has_experts) {
  const int64_t step = fields.Count("decoder_sparse_step", 1);
  const std::vector<std::string> dense = fields.Texts("mlp_only_layers");
  std::vector<bool> routes(layers);
  for (int64_t i = 0; i < layers; ++i) {
    routes[i] =
        has_experts && (i + 1) % step == 0 && std::ranges::count(dense, absl::StrCat(i)) == 0;
  }
  return routes;
}

Json ReadExperts(ConfigFields& fields, double ffn_width) {
  const double balance = fields.Real("router_aux_loss_coef", 1e-3, 0, 1e9);
  if (fields.Bool("output_router_logits", false) && balance > 0) {
    fields.Refuse("output_router_logits", "it adds a balance loss, which shared_experts lacks",
                  "feed_forward");
  }
  return Object{{"kind", "shared_experts"},
                {"experts", fields.Count("num_experts", 512, 0)},
                {"chosen", fields.Count("num_experts_per_tok", 10)},
                {"share", fields.Count("moe_intermediate_size", 512) / ffn_width},
                {"shared_share", fields.Count("shared_expert_intermediate_size", 512) / ffn_width},
                {"scores", "softmax"},
                {"normalize", fields.Bool("norm_topk_prob", true)},
                {"weigh_shared", true},
                {"bias_step", 0}};
}

ModelDescription ReadQwen3Next(ConfigFields& fields) {
  ModelDescription model = Read(kQwen3Next, fields);
  fields.Ignore({"use_sliding_window", "experts_implementation"});
  if (fields.Bool("attention_bias", false)) fields.Refuse("attention_bias", "our gate has no bias");
  if (model.keys["activation"] != "swish") {
    fields.Refuse("hidden_act", "it also follows DeltaNet's convolutions, where we have silu");
  }
  const int64_t layers = *model.keys["layers"].integer();
  Hybrid hybrid = {.keys = model.keys,
                   .delta = {fields.Count("linear_num_key_heads", 16),
                             fields.Count("linear_num_value_heads", 32),
                             fields.Count("linear_key_head_dim", 128),
                             fields.Count("linear_value_head_dim", 128)},
                   .taps = fields.Count("linear_conv_kernel_dim", 4),
                   .experts = ReadExperts(fields, *model.keys["ffn_width"].number()),
                   .attends = AttendingLayers(fields, layers)};
  hybrid.routes = RoutingLayers(fields, layers, hybrid.experts["experts"] != 0);
  if (hybrid.delta.value_heads % hybrid.delta.key_heads != 0) {
    fields.Refuse("linear_num_key_heads", "it must divide linear_num_value_heads");
  }
  model.keys_at = hybrid;
  return model;
}

Json WriteQwen3Next(const Model& model) {
  Json config = Write(kQwen3Next, model);
  // transformers rounds head_dim times this down.
  const double share = static_cast<double>(TurningChannels(model)) / model.config().head_width;
  const bool exact = std::floor(share * model.config().head_width) == TurningChannels(model);
  config.Set("partial_rotary_factor", exact ? share : std::nextafter(share, 1));

  Json::Array types;
  Json::Array dense;
  for (int64_t layer = 0; layer < model.config().layers; ++layer) {
    const bool recurs = ComponentOf(model, Slot::kMixer, layer)["kind"] == "deltanet";
    types.emplace_back(recurs ? kLinear : kFull);
    if (ComponentOf(model, Slot::kFeedForward, layer)["kind"] != "shared_experts") {
      dense.emplace_back(layer);
    }
  }
  config.Set("layer_types", types);
  config.Set("mlp_only_layers", dense);

  const Json deltanet =
      ComponentOf(model, Slot::kMixer, FirstLayerWith(model, Slot::kMixer, "deltanet"));
  const DeltaSizes delta = DeltaSizesOf(model, deltanet);
  config.Set("linear_num_key_heads", delta.key_heads);
  config.Set("linear_num_value_heads", delta.value_heads);
  config.Set("linear_key_head_dim", delta.key_width);
  config.Set("linear_value_head_dim", delta.value_width);
  config.Set("linear_conv_kernel_dim", deltanet["taps"].integer().value_or(4));

  if (std::ssize(dense) == model.config().layers) return config;
  const int64_t layer = FirstLayerWith(model, Slot::kFeedForward, "shared_experts");
  const Json experts = ComponentOf(model, Slot::kFeedForward, layer);
  config.Set("num_experts", experts["experts"]);
  config.Set("num_experts_per_tok", experts["chosen"]);
  config.Set("norm_topk_prob", experts["normalize"]);
  config.Set("moe_intermediate_size", Columns(model, InLayer(layer, "feed_forward.experts.up"), 1));
  config.Set("shared_expert_intermediate_size",
             Columns(model, InLayer(layer, "feed_forward.shared.up.weight"), 1));
  // transformers' own choice of kernel fails unless each row is a multiple of 16 bytes.
  if (model.config().width % 8 != 0 ||
      config["moe_intermediate_size"].integer().value_or(0) % 8 != 0) {
    config.Set("experts_implementation", "eager");
  }
  return config;
}

void NormalizeQwen3Next(Slot slot, const Model& model, Json& component) {
  Normalize(slot, model, component);
  if (component["kind"] == "deltanet") SetSizes(DeltaSizesOf(model, component), component);
  if (component["kind"] == "shared_experts") Clear(component, {"share", "shared_share"});
}

// Their fused projections hold each key head's share of every part together.
void LinkDeltaNet(const Model& model, int64_t layer, std::vector<TensorLink>& links) {
  const Json deltanet = ComponentOf(model, Slot::kMixer, layer);
  const DeltaSizes sizes = DeltaSizesOf(model, deltanet);
  const auto link = [&](std::string_view theirs, std::vector<std::string> ours) -> TensorLink& {
    for (std::string& name : ours) name = InLayer(layer, absl::StrCat("mixer.", name));
    return links.emplace_back(
        TensorLink{.theirs = absl::StrCat("model.layers.", layer, ".linear_attn.", theirs),
                   .ours = std::move(ours),
                   .transposed = true});
  };
  link("in_proj_qkvz.weight", {"query.weight", "key.weight", "value.weight", "gate.weight"})
      .groups = sizes.key_heads;
  link("in_proj_ba.weight", {"beta.weight", "decay.weight"}).groups = sizes.key_heads;
  link("conv1d.weight", {"query.kernel", "key.kernel", "value.kernel"}).shape = {
      2 * sizes.key_heads * sizes.key_width + sizes.value_heads * sizes.value_width, 1,
      *deltanet["taps"].integer()};
  link("A_log", {"log_rate"}).shape = {sizes.value_heads};
  link("dt_bias", {"decay.bias"});
  link("norm.weight", {"norm.gain"});
  link("out_proj.weight", {"out.weight"});
}

// Under the names of their checkpoints, which have a tensor for each expert.
void LinkExperts(const Model& model, int64_t layer, std::vector<TensorLink>& links) {
  constexpr Module kShared[] = {{"mlp.gate", "feed_forward.router"},
                                {"mlp.shared_expert.gate_proj", "feed_forward.shared.gate"},
                                {"mlp.shared_expert.up_proj", "feed_forward.shared.up"},
                                {"mlp.shared_expert.down_proj", "feed_forward.shared.down"},
                                {"mlp.shared_expert_gate", "feed_forward.shared.weight"}};
  LinkModules(model, layer, kShared, 0, links);
  const int64_t count = *ComponentOf(model, Slot::kFeedForward, layer)["experts"].integer();
  for (int64_t expert = 0; expert < count; ++expert) {
    for (const std::string_view part : {"gate", "up", "down"}) {
      links.push_back({.theirs = absl::StrCat("model.layers.", layer, ".mlp.experts.", expert, ".",
                                              part, "_proj.weight"),
                       .ours = {InLayer(layer, absl::StrCat("feed_forward.experts.", part))},
                       .transposed = true,
                       .expert = expert});
    }
  }
}

std::vector<TensorLink> LinksOfQwen3Next(const Model& model) {
  std::vector<TensorLink> links = Links(model, kPreNorms, /*gain_shift=*/-1);
  for (int64_t layer = 0; layer < model.config().layers; ++layer) {
    const auto query =
        std::ranges::find(links, absl::StrCat("model.layers.", layer, ".self_attn.q_proj.weight"),
                          &TensorLink::theirs);
    if (query == links.end()) {
      LinkDeltaNet(model, layer, links);
    } else {  // each head's gate follows its query
      query->ours.push_back(InLayer(layer, "mixer.hooks.gate.gate.weight"));
      query->groups = model.config().heads;
    }
    if (ComponentOf(model, Slot::kFeedForward, layer)["kind"] == "shared_experts") {
      LinkExperts(model, layer, links);
    }
  }
  return links;
}

const bool kRegistered =
    RegisterFamily({kQwen3Next.model_type, kQwen3Next.model_class, ReadQwen3Next, WriteQwen3Next,
                    NormalizeQwen3Next, LinksOfQwen3Next});

}  // namespace
}  // namespace ablate::llama
