#ifndef VARIANTS_POSITION_EFFECT_H_
#define VARIANTS_POSITION_EFFECT_H_

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <typeinfo>

#include "absl/strings/str_cat.h"
#include "harness/model/site.h"

namespace ablate {

// The base of schemes that override Rotate and nothing else.
class RotatingPosition : public AttentionPosition {};

// What a scheme does in an attention layer. A mixer that cannot honour it must refuse it.
enum class PositionEffect : uint8_t { kNone, kRotates, kBiasesScores, kReadsQueries };

inline PositionEffect EffectOf(const AttentionPosition& position) {
  if (typeid(position) == typeid(AttentionPosition)) return PositionEffect::kNone;
  if (dynamic_cast<const RotatingPosition*>(&position) != nullptr) return PositionEffect::kRotates;
  return position.NeedsScores() ? PositionEffect::kReadsQueries : PositionEffect::kBiasesScores;
}

// For a mixer without attention. The baseline's shared bias goes with the attention that it served.
// Any other scheme that acts in attention was asked for, and must not vanish unnoticed.
inline void RefuseIdlePositions(const Site& site, std::string_view because) {
  const ModelConfig& config = site.config();
  const Choice& scheme = config.components[static_cast<size_t>(Slot::kPosition)];
  if (scheme.kind == "relative_bias" && scheme.options.Bool("shared")) return;
  if (std::ranges::count(config.by_layer, Slot::kMixer, &LayerChoice::slot) > 0) return;
  if (EffectOf(*site.position().ForAttention(site)) == PositionEffect::kNone) return;
  site.NotApplicable(
      absl::StrCat("position '", scheme.kind, "' acts inside self-attention, which ", because));
}

}  // namespace ablate

#endif  // VARIANTS_POSITION_EFFECT_H_
