#include "base/registry.h"

#include "absl/strings/strip.h"

namespace ablate {

bool IsBuiltInSource(std::string_view file) {
  // Empty in a clone, and "external/ablate/" in another workspace.
  const std::string_view root = absl::StripSuffix(__FILE__, "base/registry.cc");
  return absl::ConsumePrefix(&file, root) &&
         (file.starts_with("harness/") || file.starts_with("tasks/") ||
          file.starts_with("variants/"));
}

}  // namespace ablate
