#ifndef TASKS_DATA_FETCH_H_
#define TASKS_DATA_FETCH_H_

#include <string>

#include "absl/status/statusor.h"
#include "tasks/data/public_sets.h"

namespace ablate {

// Whether the cache holds the file, intact.
bool IsCached(const PublicSet& set, const PublicFile& file);

// The file's verified bytes: from the cache, or else from $ABLATE_DATA_MIRROR (a folder or URL) or
// the pinned address, and then cached whole. A cache that cannot be written is only a warning.
// InvalidArgument says what is missing and how to supply it.
absl::StatusOr<std::string> FetchPublicFile(const PublicSet& set, const PublicFile& file);

}  // namespace ablate

#endif  // TASKS_DATA_FETCH_H_
