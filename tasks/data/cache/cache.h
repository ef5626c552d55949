#ifndef TASKS_DATA_CACHE_CACHE_H_
#define TASKS_DATA_CACHE_CACHE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

// The data cache holds fetched sets, and in converted/ entries: folders with an index.json and
// numbered sections. Entries have a limit on their total size.
namespace ablate {

// $ABLATE_DATA_CACHE, or else ablate/data in the user's cache folder. It may not exist yet.
std::string DataCacheFolder();
inline std::string EntriesFolder() { return DataCacheFolder() + "/converted"; }

// ResourceExhausted, with the cache's name and the remedies.
absl::Status CacheFullError(std::string_view cause);

// An error if `bytes` exceed the limit, which is $ABLATE_DATA_CACHE_GB.
absl::Status CheckCacheLimit(int64_t bytes);

// The first deletes the entries that were used longest ago, until `bytes` fit in the entry
// `folder`. Neither deletes a file that ablate did not write, or an entry that a process has
// mapped.
absl::Status MakeRoom(int64_t bytes, const std::string& folder);
void DeleteEntriesIn(const std::string& folder);

}  // namespace ablate

#endif  // TASKS_DATA_CACHE_CACHE_H_
