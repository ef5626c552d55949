#ifndef VARIANTS_FAMILY_ROPE_FIELDS_H_
#define VARIANTS_FAMILY_ROPE_FIELDS_H_

#include <cstdint>
#include <string_view>

#include "harness/huggingface/family.h"

// The fields that describe rotary positions, in transformers' older form (rope_theta and
// rope_scaling) and its newer (rope_parameters).
namespace ablate {

struct RopeTraits {
  std::string_view parameters = "rope_parameters";  // where the newer form stands
  double base = 1e4;                                // the default
  double share = 1;  // the default partial_rotary_factor; if 1, any other is refused
};

// The `position` of a suite's model.
Json ReadRope(ConfigFields& fields, const RopeTraits& traits, int64_t head_width);

// How many of a head's channels turn, counted as in variants/position/rope.cc.
int64_t TurningChannels(const Model& model);

// Adds the older form, which every version reads, and max_position_embeddings.
void WriteRope(const Model& model, Json& config);

}  // namespace ablate

#endif  // VARIANTS_FAMILY_ROPE_FIELDS_H_
