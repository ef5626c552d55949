#ifndef HARNESS_SUITE_SUITE_VARIANTS_H_
#define HARNESS_SUITE_SUITE_VARIANTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/options.h"
#include "harness/suite/resolve.h"
#include "harness/suite/suite.h"

namespace ablate {

// Reads a suite's `baseline`, `variants`, `variant_options` and `design` into `suite`, which must
// know whether it is external. Gives each row's patches.
absl::StatusOr<std::vector<PatchStack>> ReadVariants(const Options& keys,
                                                     const SuiteOverrides& overrides, Suite& suite);

// The default variant may have `caveats`, by slot: what to bear in mind when its component there is
// compared with another. Adds them to the notes of the rows that do so. The first is the baseline.
absl::Status AddCaveats(const PatchStack& baseline, std::vector<Setup>& rows);

}  // namespace ablate

#endif  // HARNESS_SUITE_SUITE_VARIANTS_H_
