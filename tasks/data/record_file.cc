#include "tasks/data/record_file.h"

#include "absl/status/status_macros.h"
#include "base/text/delimited.h"
#include "tasks/data/formats.h"
#include "tasks/data/json_rows.h"
#include "tasks/data/parquet_rows.h"

namespace ablate {

absl::StatusOr<OpenedFile> OpenedFile::Open(const DataSource& source, const std::string& path,
                                            DataFormat stated, std::vector<std::string>& notes) {
  OpenedFile file{path, stated == DataFormat::kDetect ? FormatOfName(path) : stated};
  ABSL_ASSIGN_OR_RETURN(file.content, source.Bytes(path));
  if (stated == DataFormat::kDetect && IsParquet(file.content.view())) {
    file.format = DataFormat::kParquet;
  }
  if (file.format == DataFormat::kParquet) return file;
  if (file.format == DataFormat::kTokens) file.format = DataFormat::kDetect;
  ABSL_ASSIGN_OR_RETURN(file.content, TextOfBytes(file.content, path, notes));
  return file;
}

absl::Status OpenedFile::ForEachRow(const Fields& fields, TableStyle style, RowSink sink) const {
  if (format == DataFormat::kParquet) return ForEachParquetRow(content, path, fields, sink);
  if (content.size() == 0) return LineError(path, 1, "the file is empty");
  if (format == DataFormat::kJson) return ForEachJsonRow(content.view(), path, fields, sink);
  if (!fields.records.empty()) return LineError(path, 1, "a table has no nested `records`");
  return ForEachDelimitedRow(content.view(), path, fields.paths, style, sink);
}

}  // namespace ablate
