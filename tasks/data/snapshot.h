#ifndef TASKS_DATA_SNAPSHOT_H_
#define TASKS_DATA_SNAPSHOT_H_

#include <optional>
#include <string>
#include <string_view>

#include "tasks/data/text_file.h"

namespace ablate {

// The file's present bytes, mapped from a copy in the data cache, so that processes share them and
// no later change to the file reaches them. Absent if they are not `usable`, or cannot be copied.
std::optional<SharedText> MapSnapshot(const std::string& path, bool (*usable)(std::string_view));

}  // namespace ablate

#endif  // TASKS_DATA_SNAPSHOT_H_
