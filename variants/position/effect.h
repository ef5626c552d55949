#ifndef VARIANTS_POSITION_EFFECT_H_
#define VARIANTS_POSITION_EFFECT_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <typeinfo>
#include <utility>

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

// A mixer's handle on its part of the position scheme. Each use is a call of its own in a graph.
class PositionPart {
 public:
  PositionPart(const Site& mixer, std::shared_ptr<const AttentionPosition> position)
      : position_(std::move(position)), callee_(mixer.position().callee) {
    callee_.object = position_.get();
    callee_.path = mixer.path() + ".position";
  }

  PositionEffect effect() const { return EffectOf(*position_); }
  bool NeedsScores() const { return position_->NeedsScores(); }

  Tensor Rotate(const Tensor& x, const Context& context) const {
    return RecordCall(callee_, "rotate", {{"x", x}}, [&] { return position_->Rotate(x, context); });
  }
  Tensor OffsetBias(int64_t queries, int64_t keys, const Context& context) const {
    return RecordCall(callee_, "bias", {{"queries", queries}, {"keys", keys}},
                      [&] { return position_->OffsetBias(queries, keys, context); });
  }
  Tensor ScoreTerm(const Tensor& q, int64_t keys, const Context& context) const {
    return RecordCall(callee_, "score_term", {{"q", q}, {"keys", keys}},
                      [&] { return position_->ScoreTerm(q, keys, context); });
  }
  Tensor ValueTerm(const Tensor& weights, const Context& context) const {
    return RecordCall(callee_, "value_term", {{"weights", weights}},
                      [&] { return position_->ValueTerm(weights, context); });
  }

 private:
  std::shared_ptr<const AttentionPosition> position_;
  Callee callee_;
};

// For a mixer without attention. The baseline's shared bias goes with the attention that it served.
// Any other scheme that acts in attention was asked for, and must not vanish unnoticed. Only a
// rotation can stay, in a mixer that turns `rotated_width` channels by what this returns.
inline std::shared_ptr<const AttentionPosition> RefuseIdlePositions(const Site& site,
                                                                    std::string_view because,
                                                                    int64_t rotated_width = 0) {
  const ModelConfig& config = site.config();
  const Choice& scheme = config.components[static_cast<size_t>(Slot::kPosition)];
  const bool hybrid = std::ranges::count(config.by_layer, Slot::kMixer, &LayerChoice::slot) > 0;
  // Asking a scheme for its part may declare parameters, which a hybrid would never use.
  if ((scheme.kind == "relative_bias" && scheme.options.Bool("shared")) ||
      (hybrid && (rotated_width == 0 || scheme.kind != "rope"))) {
    return std::make_shared<AttentionPosition>();
  }
  Dims dims = site.dims;
  if (rotated_width > 0) dims.head_width = rotated_width;
  auto position = site.position().ForAttention(site.WithDims(dims));
  const PositionEffect effect = EffectOf(*position);
  if (effect != PositionEffect::kNone &&
      (effect != PositionEffect::kRotates || rotated_width == 0)) {
    site.NotApplicable(
        absl::StrCat("position '", scheme.kind, "' acts inside self-attention, which ", because));
  }
  return position;
}

}  // namespace ablate

#endif  // VARIANTS_POSITION_EFFECT_H_
