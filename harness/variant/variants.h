#ifndef HARNESS_VARIANT_VARIANTS_H_
#define HARNESS_VARIANT_VARIANTS_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "harness/config/node.h"
#include "harness/model/config.h"
#include "harness/variant/row_config.h"

namespace ablate {

// A built-in variant or a combination of them, on the default baseline. `model` is YAML as under a
// suite's `model` key; without it the model is a decoder of 2 layers, width 64 and 4 heads.
//   ResolveVariant("rope+swiglu", "{architecture: encoder, width: 32}")
absl::StatusOr<ModelConfig> ResolveVariant(std::string_view variant, std::string_view model = "");

// The same with the variant's training settings, over `training` as under a suite's key.
absl::StatusOr<RowConfig> ResolveRowConfig(std::string_view variant, std::string_view model = "",
                                           std::string_view training = "");

struct NamedVariant {
  std::string name;
  std::string summary;
  std::string paper;
  bool preset = false;
  bool built_in = false;
  Node definition;  // as written
};

// The default baseline first, then by file and in each file's order.
absl::StatusOr<std::vector<NamedVariant>> BuiltInVariants();

// `names`, with every built-in variant in the place of "all".
absl::StatusOr<std::vector<std::string>> ExpandAll(const std::vector<std::string>& names);

}  // namespace ablate

#endif  // HARNESS_VARIANT_VARIANTS_H_
