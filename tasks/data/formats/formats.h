#ifndef TASKS_DATA_FORMATS_FORMATS_H_
#define TASKS_DATA_FORMATS_FORMATS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/note.h"
#include "tasks/data/cache/shared_text.h"
#include "tasks/data/formats/fields.h"

// The formats of data files, and how one is told from another. A new format is an enumerator, a row
// of the table in formats.cc, and a reader (readers.h).
namespace ablate {

enum class DataFormat : uint8_t {
  kDetect,
  kText,
  kDelimited,
  kJson,
  kParquet,
  kLabelFirst,
  kAligned,
  kTokens,
  kTokens8,
  kTokens16,
  kTokens32
};

// Records have named fields, and examples have none.
enum class Content : uint8_t { kUnknown, kText, kRecords, kExamples, kIds };
Content ContentOf(DataFormat format);

// The values of the key `format`, as "a|b|c", and what one of them means.
std::string_view FormatChoices();
DataFormat FormatNamed(std::string_view choice);

// In lower case, with its dot, and without ".gz" or ".zst".
std::string Extension(std::string_view path);

// kDetect if the name says nothing.
DataFormat FormatOfPath(std::string_view path);

// The last part of a path, by which notes name a file.
inline std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Whether it has the outline of a list or an object, as JSON or Python prints them.
bool LooksLikeJson(std::string_view text);

// Whether its first lines are each a JSON object.
bool IsJsonLines(std::string_view text);

// So many different labels are taken for classes, however few rows each has.
inline constexpr int64_t kMaxEvidentClasses = 20;

// What the user says of some files, and what a task wants of them.
struct Reading {
  enum class Use : uint8_t { kText, kTextFields, kIds, kExamples, kClasses, kHeldOutClasses };

  DataFormat format = DataFormat::kDetect;
  std::string encoding;  // empty for UTF-8
  TableStyle style;
  Use use = Use::kText;
  Fields fields;
  bool old_rules = false;  // see TaskSetting
};

// A file that is ready to be read.
struct OpenedFile {
  // The format is the one that is stated, or else that of its signature, its name, or its content.
  static absl::StatusOr<OpenedFile> Open(const std::string& path, const SharedText& stored,
                                         const Reading& reading, std::vector<Note>& notes);

  RowPlace place() const { return {path, reading.format != DataFormat::kParquet}; }

  // For records, and for lines with the label first.
  absl::Status ForEachRow(RowSink sink) const;

  std::string path;
  Reading reading;     // with its format settled
  SharedText content;  // its text, or for Parquet and ids its unpacked bytes
  bool packed = false;
  std::string doubt;  // if it is only guessed to be running text: why it may not be
};

// Whether a tokenizer or a collator writes it for padding, as no id can be.
inline bool IsPaddingMark(int64_t id) { return id == -1 || id == -100; }

// Line n of each file makes row n.
absl::Status ForEachAlignedRow(std::span<const OpenedFile> files, RowSink sink);

// Gives `sink` the ids in bare uint16 (as nanoGPT writes them), llm.c's shards or .npy, a block at
// a time, less the -1 or -100 that pads a row. Each must be below `vocabulary`. `out_of_range` says
// why one is not.
absl::Status ForEachIdBlock(
    const OpenedFile& file, int64_t vocabulary, std::string_view out_of_range,
    absl::FunctionRef<void(std::span<const int32_t> ids, bool starts_document)> sink);

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_FORMATS_H_
