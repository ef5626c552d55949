#ifndef TASKS_DATA_JSON_ROWS_H_
#define TASKS_DATA_JSON_ROWS_H_

#include <string_view>

#include "absl/status/status.h"
#include "tasks/data/fields.h"

namespace ablate {

// Reads JSON Lines or a JSON array of objects, a record at a time. `file` is for errors.
absl::Status ForEachJsonRow(std::string_view text, std::string_view file, const Fields& fields,
                            RowSink sink);

}  // namespace ablate

#endif  // TASKS_DATA_JSON_ROWS_H_
