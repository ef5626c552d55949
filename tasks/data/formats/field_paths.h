#ifndef TASKS_DATA_FORMATS_FIELD_PATHS_H_
#define TASKS_DATA_FORMATS_FIELD_PATHS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/json.h"

// A path is keys with dots between them, in any letter case. At a list, a number picks one item,
// from 0 or back from -1, and a key goes on in every item.
namespace ablate {

// Whether `path` starts with `key`.
bool PathStartsAt(std::string_view path, std::string_view key);

// Adds the values at `path` to `found`. False if `value` has no such path.
absl::StatusOr<bool> FollowPath(const Json& value, std::string_view path,
                                std::vector<const Json*>& found);

std::vector<std::string> KeysOf(const Json& object);

// Why `record` lacks `paths`, and how to reach them if they lie deeper. `records` led to it.
std::string ExplainAbsence(const Json& record, std::span<const std::string> paths,
                           std::string_view records);

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_FIELD_PATHS_H_
