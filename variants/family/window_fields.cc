#include "variants/family/window_fields.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

namespace ablate {
namespace {

constexpr const char* kSliding = "sliding_attention";
constexpr const char* kFull = "full_attention";

// Counted from 1.
Json::Array SlidingLayers(ConfigFields& fields, int64_t layers) {
  const int64_t full_layers = fields.Count("max_window_layers", 28, 0);
  std::vector<std::string> types = fields.Texts("layer_types");
  if (!fields.Has("layer_types")) {
    types.assign(std::min(full_layers, layers), kFull);
    types.resize(layers, fields.Bool("use_sliding_window", false) ? kSliding : kFull);
  }
  if (std::ssize(types) != layers) fields.Refuse("layer_types", "it must have one for each layer");
  Json::Array sliding;
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] == kSliding) {
      sliding.emplace_back(i + 1);
    } else if (types[i] != kFull) {
      fields.Refuse("layer_types", "we know full_attention and sliding_attention, not " + types[i]);
    }
  }
  return sliding;
}

}  // namespace

void ReadWindows(Windows form, ConfigFields& fields, Json& keys) {
  if (form == Windows::kNone) return;
  const int64_t window = fields.Count("sliding_window", 4096, 0, 1e9);
  bool on = !fields.IsNull("sliding_window");
  if (form == Windows::kAllLayers && fields.Has("layer_types")) {
    fields.Refuse("layer_types", "this family has one window for all layers");
  }
  if (form == Windows::kByLayer) {
    const int64_t layers = *keys["layers"].integer();
    const Json::Array sliding = SlidingLayers(fields, layers);
    on = fields.Bool("use_sliding_window", false) && on && !sliding.empty();
    if (on && std::ssize(sliding) < layers) {
      keys.Set("by_layer", Json::Array{Json::Object{{"layers", sliding},
                                                    {"mixer", Json::Object{{"window", window}}}}});
      return;
    }
  }
  if (!on) return;
  Json mixer = keys["mixer"];
  mixer.Set("window", window);
  keys.Set("mixer", mixer);
}

void WriteWindows(Windows form, const Model& model, Json& config) {
  if (form == Windows::kNone) return;
  Json window;
  Json types;
  for (int64_t layer = 0; layer < model.config().layers; ++layer) {
    const Json own = WindowOf(model, ComponentOf(model, Slot::kMixer, layer));
    if (window.is_null()) window = own;
    types.Append(own.is_null() ? kFull : kSliding);
  }
  config.Set("sliding_window", window);
  if (form != Windows::kByLayer) return;
  config.Set("use_sliding_window", !window.is_null());
  config.Set("layer_types", types);
}

// A share counts as it does in variants/mixer/attention.cc.
Json WindowOf(const Model& model, const Json& attention) {
  const std::optional<double> window = attention["window"].number();
  if (!window || *window == 0) return {};
  if (*window >= 1) return std::lround(*window);
  return std::clamp<int64_t>(std::lround(*window * model.task().max_length), 2, 128);
}

}  // namespace ablate
