#ifndef HARNESS_SUITE_RESOLVE_H_
#define HARNESS_SUITE_RESOLVE_H_

#include "absl/status/statusor.h"
#include "harness/suite/patch.h"
#include "harness/suite/setup.h"

namespace ablate {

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
};

absl::StatusOr<Setup> ResolvePatches(const PatchStack& stack);

}  // namespace ablate

#endif  // HARNESS_SUITE_RESOLVE_H_
