#ifndef TASKS_DATA_RECORD_FILE_H_
#define TASKS_DATA_RECORD_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tasks/data/fields.h"
#include "tasks/data/source.h"

namespace ablate {

// A file that is ready to be read.
struct OpenedFile {
  std::string path;
  DataFormat format;   // as stated, or by its name or signature; the caller may settle kDetect
  SharedText content;  // its text, or for Parquet its bytes

  // `stated` overrides the name.
  static absl::StatusOr<OpenedFile> Open(const DataSource& source, const std::string& path,
                                         DataFormat stated, std::vector<std::string>& notes);

  RowPlace place() const { return {path, format != DataFormat::kParquet}; }

  // For a format that holds records.
  absl::Status ForEachRow(const Fields& fields, TableStyle style, RowSink sink) const;
};

}  // namespace ablate

#endif  // TASKS_DATA_RECORD_FILE_H_
