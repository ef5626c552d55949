#ifndef VARIANTS_POSITION_EFFECT_H_
#define VARIANTS_POSITION_EFFECT_H_

#include <cstdint>
#include <typeinfo>

#include "harness/model/slots.h"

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

}  // namespace ablate

#endif  // VARIANTS_POSITION_EFFECT_H_
