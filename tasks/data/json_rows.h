#ifndef TASKS_DATA_JSON_ROWS_H_
#define TASKS_DATA_JSON_ROWS_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/text/rows.h"

namespace ablate {

// Reads `columns` from JSON Lines or from a JSON array of objects. A missing key or a null leaves
// its cell empty, and a list gives it several values. `file` is for errors.
absl::StatusOr<std::vector<DataRow>> ReadJsonRows(std::string_view text, std::string_view file,
                                                  std::span<const std::string> columns);

}  // namespace ablate

#endif  // TASKS_DATA_JSON_ROWS_H_
