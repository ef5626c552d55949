#ifndef HARNESS_CONFIG_YAML_H_
#define HARNESS_CONFIG_YAML_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "harness/config/node.h"

namespace ablate {

// Parses one YAML document. `file` names it in errors and in the nodes.
absl::StatusOr<Node> ParseYaml(std::string_view text, std::string_view file);

}  // namespace ablate

#endif  // HARNESS_CONFIG_YAML_H_
