#ifndef VARIANTS_FAMILY_WINDOW_FIELDS_H_
#define VARIANTS_FAMILY_WINDOW_FIELDS_H_

#include <cstdint>

#include "harness/huggingface/family.h"

// The fields that describe sliding windows.
namespace ablate {

enum class Windows : uint8_t {
  kNone,
  kAllLayers,  // sliding_window
  kByLayer,    // with use_sliding_window, and layer_types or max_window_layers
  kPeriodic,   // with layer_types or sliding_window_pattern
};

// Adds the window to the `mixer` of `keys`, or a rule for the layers that have it.
void ReadWindows(Windows form, ConfigFields& fields, Json& keys);

void WriteWindows(Windows form, const Model& model, Json& config);

// The positions that an attention component sees, or null for all.
Json WindowOf(const Model& model, const Json& attention);

}  // namespace ablate

#endif  // VARIANTS_FAMILY_WINDOW_FIELDS_H_
