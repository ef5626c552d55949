#ifndef HARNESS_CONFIG_YAML_H_
#define HARNESS_CONFIG_YAML_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "harness/config/node.h"

namespace ablate {

inline constexpr int kMaxYamlBytes = 4 << 20;
inline constexpr int kMaxYamlValues = 200'000;  // with aliases written out
inline constexpr int kMaxYamlDepth = 64;

// Parses one YAML document, in any encoding that DecodeText reads. `file` names it in errors and in
// the nodes. Resolves aliases and `<<`; refuses duplicate keys, alias cycles and further documents.
absl::StatusOr<Node> ParseYaml(std::string_view text, std::string_view file);

}  // namespace ablate

#endif  // HARNESS_CONFIG_YAML_H_
