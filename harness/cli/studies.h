#ifndef HARNESS_CLI_STUDIES_H_
#define HARNESS_CLI_STUDIES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace ablate {

// The results folders and the judge's ledgers at or under `folder`, the latest first, each with its
// date, state and answer. `format` is "text", "md" or "json".
absl::StatusOr<std::string> ListStudies(const std::string& folder, std::string_view format);

}  // namespace ablate

#endif  // HARNESS_CLI_STUDIES_H_
