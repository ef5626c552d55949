#ifndef HARNESS_VARIANT_RESOLVED_SUITE_H_
#define HARNESS_VARIANT_RESOLVED_SUITE_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/suite/suite.h"
#include "harness/variant/catalogue.h"
#include "harness/variant/row_config.h"
#include "results/stats/design.h"

namespace ablate {

struct SuiteVariant {
  std::string name;  // as written: "rope+swiglu"
  std::string summary;
  std::vector<std::string> parts;   // of a combination: {"rope", "swiglu"}; else just the name
  std::vector<std::string> papers;  // of its parts
};

// A suite with every name checked and every row configured.
struct ResolvedSuite : Suite {
  std::vector<SuiteVariant> variants;                        // the baseline first
  StudyDesign design;                                        // whose rows are among the variants
  std::vector<std::vector<std::vector<RowConfig>>> configs;  // [task][size][variant]
  std::optional<int64_t> max_tuning_seeds;                   // as written
  bool has_tune = false;
  std::map<std::string, std::string> model_files;  // the texts that its `from` keys named
};

// How a trainer's rows are written. Combinations, `extends`, designs and tuning are common to all.
struct RowLanguage {
  absl::StatusOr<VariantCatalogue> (*catalogue)();
  // Moves the keys of one of `sizes` to where a variant has them, such as under `model`.
  absl::StatusOr<Node> (*place_size)(Node size);
  // The full path of a key under `tune`.
  absl::StatusOr<std::string> (*tuned_path)(const Node& key);
  absl::StatusOr<RowConfig> (*resolve)(const PatchStack&);
  // Whether a tuned path is a learning rate, if the trainer has none of its own.
  bool (*is_rate)(std::string_view path) = nullptr;
};

// That of our own models: `model`, `training` and the built-in variants.
const RowLanguage& ModelLanguage();

absl::StatusOr<ResolvedSuite> ResolveSuite(absl::StatusOr<Suite> written,
                                           const RowLanguage& language = ModelLanguage());

}  // namespace ablate

#endif  // HARNESS_VARIANT_RESOLVED_SUITE_H_
