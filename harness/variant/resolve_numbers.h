#ifndef HARNESS_VARIANT_RESOLVE_NUMBERS_H_
#define HARNESS_VARIANT_RESOLVE_NUMBERS_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "harness/variant/resolve.h"

// The steps of ResolvePatches that work out numbers, some of which are relative to others.
namespace ablate {

// A model's plain keys. `imported` is the model of the stack's Importer, or null.
absl::StatusOr<ModelConfig> ResolveSizes(const PatchStack& stack, const ImportedModel* imported);

// Fills the config's training, rates and init_seed. `flat` is the stack's patches, overlaid.
absl::Status ResolveTraining(const PatchStack& stack, const Patch& flat, RowConfig& config);

}  // namespace ablate

#endif  // HARNESS_VARIANT_RESOLVE_NUMBERS_H_
