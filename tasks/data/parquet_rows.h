#ifndef TASKS_DATA_PARQUET_ROWS_H_
#define TASKS_DATA_PARQUET_ROWS_H_

#include <string>

#include "absl/status/status.h"
#include "tasks/data/fields.h"
#include "tasks/data/shared_text.h"

namespace ablate {

// Reads the file at `path`, whose unpacked content is `bytes`, through the program in parquet/.
// That gives each row as JSON, so its fields mean just what they would in JSON Lines.
absl::Status ForEachParquetRow(const SharedText& bytes, const std::string& path,
                               const Fields& fields, RowSink sink);

}  // namespace ablate

#endif  // TASKS_DATA_PARQUET_ROWS_H_
