#ifndef TASKS_DATA_FORMATS_READERS_H_
#define TASKS_DATA_FORMATS_READERS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "tasks/data/formats/formats.h"

// The steps of which OpenedFile is made. `name` is for errors.
namespace ablate {

// Unpacks gzip or zstd, and returns anything else as it is.
absl::StatusOr<SharedText> Decompress(const SharedText& bytes, std::string_view name);

// The text in a file's unpacked bytes, however it was saved: in UTF-8, with
// lines that end in LF, and without the blank lines or line end that close it. An error says what a
// binary file seems to be.
absl::StatusOr<SharedText> TextOfBytes(const SharedText& bytes, std::string_view name,
                                       std::string_view encoding);

// For running text. In records it is done value by value, since an accent may follow an escape.
absl::StatusOr<SharedText> WithComposedAccents(const SharedText& text);

// What to do with a file of a binary kind that is not read, or nothing.
std::string_view AdviceOnSignature(std::string_view bytes);

// JSON Lines or a JSON array of objects, a record at a time.
absl::Status ForEachJsonRow(const OpenedFile& file, RowSink sink);

// The program in parquet/ gives each row as JSON, so its fields mean what they would in JSON Lines.
absl::Status ForEachParquetRow(const OpenedFile& file, RowSink sink);

// A label, a space or tab, then the text. A label that a tab ends may hold spaces. A row has the
// text first.
absl::Status ForEachLabelFirstRow(const OpenedFile& file, RowSink sink);

// Why its lines make no sense as a label and then a text, or nothing.
std::string_view ObjectToLabelFirst(const SharedText& text);

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_READERS_H_
