#include "variants/family/window_fields.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "variants/family/common.h"

namespace ablate {
namespace {

constexpr const char* kSliding = "sliding_attention";
constexpr const char* kFull = "full_attention";

// Counted from 1.
Json::Array SlidingLayers(Windows form, ConfigFields& fields, int64_t layers) {
  std::vector<std::string> types;
  if (form == Windows::kPeriodic) {
    fields.Ignore({"_sliding_window_pattern"});
    const int64_t period = fields.Count("sliding_window_pattern", 6);
    for (int64_t i = 1; i <= layers; ++i) types.emplace_back(i % period == 0 ? kFull : kSliding);
  } else {
    types.assign(std::min(fields.Count("max_window_layers", 28, 0), layers), kFull);
    types.resize(layers, fields.Bool("use_sliding_window", false) ? kSliding : kFull);
  }
  if (fields.Has("layer_types")) types = fields.Texts("layer_types");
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
  if (form != Windows::kAllLayers) {
    const int64_t layers = *keys["layers"].integer();
    const Json::Array sliding = SlidingLayers(form, fields, layers);
    on &= !sliding.empty();
    if (form == Windows::kByLayer) on &= fields.Bool("use_sliding_window", false);
    if (on && std::ssize(sliding) < layers) {
      keys.Set("by_layer", Json::Array{Json::Object{{"layers", sliding},
                                                    {"mixer", Json::Object{{"window", window}}}}});
      return;
    }
  }
  if (on) SetOption(keys, "mixer", "window", window);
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
  if (form == Windows::kAllLayers) return;
  if (form == Windows::kByLayer) config.Set("use_sliding_window", !window.is_null());
  if (form == Windows::kPeriodic && window.is_null()) {  // its mask is made even if unused
    config.Set("sliding_window", model.task().max_length);
  }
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
