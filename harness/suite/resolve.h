#ifndef HARNESS_SUITE_RESOLVE_H_
#define HARNESS_SUITE_RESOLVE_H_

#include <array>

#include "absl/status/statusor.h"
#include "harness/suite/patch.h"
#include "harness/suite/setup.h"

namespace ablate {

class ModelImports;

// Everything that decides a setup. Each patch overrides those above it.
struct PatchStack {
  Patch root;  // the default preset, which fills every slot
  Patch baseline_preset;
  Patch suite;  // with its task's and its size's overrides
  Patch baseline_patch;
  Patch preset;  // the slots that it names start again from the root's
  Patch patch;

  Node caveats;           // the root's
  bool external = false;  // for the user's own trainer, which has settings and nothing else
  ModelImports* imports = nullptr;  // reads the files that `from` names

  std::array<const Patch*, 6> InOrder() const {
    return {&root, &baseline_preset, &suite, &baseline_patch, &preset, &patch};
  }

  // The last patch that has a `from`, or null. All slots start again from that file's.
  const Patch* Importer() const;
};

absl::StatusOr<Setup> ResolvePatches(const PatchStack& stack);

}  // namespace ablate

#endif  // HARNESS_SUITE_RESOLVE_H_
