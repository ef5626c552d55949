#ifndef HARNESS_VARIANT_SUITE_VARIANTS_H_
#define HARNESS_VARIANT_SUITE_VARIANTS_H_

#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/options.h"
#include "harness/variant/resolve.h"
#include "harness/variant/resolved_suite.h"

namespace ablate {

// Reads a suite's `baseline`, `variants`, `variant_options` and `design` into `suite`. Gives each
// row's patches.
absl::StatusOr<std::vector<PatchStack>> ReadVariants(VariantCatalogue& catalogue,
                                                     ResolvedSuite& suite);

// The default variant may have `caveats`, by slot: what to bear in mind when its component there is
// compared with another. Adds them to the notes of the rows that do so. The first is the baseline.
absl::Status AddCaveats(const PatchStack& baseline, std::vector<RowConfig>& rows);

}  // namespace ablate

#endif  // HARNESS_VARIANT_SUITE_VARIANTS_H_
