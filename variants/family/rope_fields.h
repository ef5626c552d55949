#ifndef VARIANTS_FAMILY_ROPE_FIELDS_H_
#define VARIANTS_FAMILY_ROPE_FIELDS_H_

#include <string_view>

#include "harness/export/family.h"

// The fields that describe rotary positions, in transformers' older form (rope_theta and
// rope_scaling) and its newer (rope_parameters).
namespace ablate {

struct RopeTraits {
  std::string_view parameters = "rope_parameters";  // where the newer form stands
  double base = 1e4;                                // the default
  bool partial = false;  // the family reads partial_rotary_factor, which is otherwise refused
};

// The `position` of a suite's model.
Json ReadRope(ConfigFields& fields, const RopeTraits& traits = {});

// Adds the older form, which every version reads, and max_position_embeddings.
void WriteRope(const Model& model, Json& config);

}  // namespace ablate

#endif  // VARIANTS_FAMILY_ROPE_FIELDS_H_
