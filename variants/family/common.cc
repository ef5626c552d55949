#include "variants/family/common.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

// Theirs and ours. The first for each of ours is the one that is written.
constexpr std::pair<std::string_view, std::string_view> kActivations[] = {
    {"relu", "relu"},          {"relu2", "squared_relu"},
    {"silu", "swish"},         {"swish", "swish"},
    {"gelu", "exact_gelu"},    {"gelu_python", "exact_gelu"},
    {"gelu_new", "gelu"},      {"gelu_pytorch_tanh", "gelu"},
    {"gelu_fast", "gelu"},     {"gelu_python_tanh", "gelu"},
    {"gelu_accurate", "gelu"}, {"sigmoid", "sigmoid"},
    {"linear", "identity"},
};

}  // namespace

std::string ReadActivation(ConfigFields& fields, std::string_view field, std::string_view theirs) {
  for (const auto& [name, ours] : kActivations) {
    if (name == theirs) return std::string(ours);
  }
  fields.Refuse(field, "we have no such activation", "activation");
  return "identity";
}

std::string_view WriteActivation(const Model& model, std::string_view fallback) {
  const Json activation = ComponentOf(model, Slot::kActivation, 0);
  for (const auto& [name, ours] : kActivations) {
    if (activation["kind"] == ours) return name;
  }
  return fallback;
}

int64_t Columns(const Model& model, std::string_view matrix, int64_t fallback) {
  const ParameterStore::Entry* entry = FindParameter(model, matrix);
  return entry == nullptr ? fallback : entry->shape[-1];
}

int64_t HiddenWidth(const Model& model) {
  const int64_t layer = FirstLayerWith(model, Slot::kFeedForward, "gated");
  return Columns(model, InLayer(layer, "feed_forward.up.weight"), model.config().ffn_width);
}

double TableScale(const Model& model, Slot slot) {
  return ComponentOf(model, slot)["scaled"] == true ? std::sqrt(model.config().width) : 1;
}

bool TiesOutput(const Model& model) {
  return ComponentOf(model, Slot::kEmbedding)["tie_output"] != false;
}

int64_t FirstLayerWith(const Model& model, Slot slot, std::string_view kind) {
  for (int64_t layer = 0; layer < model.config().layers; ++layer) {
    if (ComponentOf(model, slot, layer)["kind"] == kind) return layer;
  }
  return 0;
}

void SetOption(Json& keys, std::string_view slot, std::string_view option, Json value) {
  Json component = keys[slot];
  component.Set(option, std::move(value));
  keys.Set(slot, std::move(component));
}

std::string InLayer(int64_t layer, std::string_view name) {
  return absl::StrCat("decoder.", layer, ".", name);
}

double LinkTables(const Model& model, std::string_view table, std::vector<TensorLink>& links,
                  double their_scale) {
  const double scale = TableScale(model, Slot::kEmbedding) / their_scale;
  links.push_back({std::string(table), {"embedding.table"}, scale});
  if (TiesOutput(model)) return 1 / scale;
  links.push_back({"lm_head.weight", {"embedding.output_table"}});
  return 1;
}

void NormalizeCommon(Slot slot, const Model& model, Json& component) {
  const Json kind = component["kind"];
  if (slot == Slot::kEmbedding && kind == "table") {
    Clear(component, {"scaled"});
    if (model.config().architecture == Architecture::kDecoder) Clear(component, {"tie_inputs"});
  }
  if (slot == Slot::kPosition && (kind == "learned" || kind == "relative_bias")) {
    Clear(component, {"scaled", "deviation"});
  }
  if ((slot == Slot::kMixer || slot == Slot::kCrossAttention) && kind == "attention") {
    if (component["bias"] == false) Clear(component, {"out_bias"});
    if (component["qk_norm"] == false) Clear(component, {"norm_epsilon"});
  }
  if (slot == Slot::kFeedForward && kind == "gated") Clear(component, {"share"});
  if (slot == Slot::kOutput) Clear(component, {"z_loss"});
}

void Clear(Json& component, std::initializer_list<std::string_view> options) {
  for (const std::string_view option : options) component.Set(option, Json());
}

}  // namespace ablate
