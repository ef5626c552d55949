#ifndef HARNESS_VARIANT_RESOLVE_H_
#define HARNESS_VARIANT_RESOLVE_H_

#include <array>

#include "absl/status/statusor.h"
#include "harness/variant/patch.h"
#include "harness/variant/row_config.h"

namespace ablate {

class ModelImports;

// Everything that decides a config. Each patch overrides those above it.
struct PatchStack {
  Patch root;  // the default preset, which fills every slot
  Patch baseline_preset;
  Patch suite;  // with its task's and its size's overrides
  Patch baseline_patch;
  Patch preset;  // the slots that it names start again from the root's
  Patch patch;

  Node caveats;  // the root's

  ModelImports* imports = nullptr;  // reads the files that `from` names

  std::array<const Patch*, 6> InOrder() const {
    return {&root, &baseline_preset, &suite, &baseline_patch, &preset, &patch};
  }

  // The last patch that has a `from`, or null. All slots start again from that file's.
  const Patch* Importer() const;
};

absl::StatusOr<RowConfig> ResolvePatches(const PatchStack& stack);

}  // namespace ablate

#endif  // HARNESS_VARIANT_RESOLVE_H_
