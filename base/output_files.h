#ifndef BASE_OUTPUT_FILES_H_
#define BASE_OUTPUT_FILES_H_

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace ablate {

// Files that a command writes into a folder of the user's choice. A manifest there has the hash of
// each, so that a later command replaces only what ablate wrote and nobody has edited since.
inline constexpr std::string_view kManifestName = ".ablate-files";

// Says whether we wrote a file that the manifest does not list.
using Recogniser = absl::FunctionRef<bool(std::string_view content)>;

// AlreadyExists if one of `names` is in `folder` and is not ours.
absl::Status CheckOutputs(const std::string& folder, std::span<const std::string> names,
                          Recogniser is_ours);

// Writes all of `files`, by name, or none. Then removes those of `obsolete` that are ours.
absl::Status WriteOutputs(const std::string& folder,
                          const std::map<std::string, std::string>& files, Recogniser is_ours,
                          std::span<const std::string> obsolete = {});

}  // namespace ablate

#endif  // BASE_OUTPUT_FILES_H_
