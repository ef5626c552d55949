#ifndef TASKS_DATA_FORMATS_FIELDS_H_
#define TASKS_DATA_FORMATS_FIELDS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "base/json.h"
#include "base/text/rows.h"

namespace ablate {

// What a task wants of each record: its texts, then its answers. Each is a path (field_paths.h).
struct Fields {
  std::vector<std::string> paths;
  size_t texts = 0;
  std::string records;     // the path to the records within each top-level one, if they are nested
  size_t optional = 0;     // how many of the last paths a file may lack; their cells are then empty
  bool old_rules = false;  // see TaskSetting

  size_t required() const { return paths.size() - optional; }
};

// InvalidArgument: "file:3: cause", or for a file without lines "file: row 3: cause".
struct RowPlace {
  std::string_view file;
  bool has_lines = true;

  absl::Status Error(int64_t number, std::string_view cause) const;
  std::string Name(int64_t number) const;  // "line 3"
};

// Turns the records of one file into rows. A missing field or a null leaves its cell empty, and a
// list gives it several values. A chat gives a text one value for each turn, "role: content", and
// an answer its last assistant turn, which a text from the same field then stops short of.
class RecordReader {
 public:
  RecordReader(const Fields& fields, RowPlace place, RowSink sink);

  // `below` is what remains of `records`, and `outer` holds what encloses `record`, if anything.
  absl::Status Read(const Json& record, int64_t line, std::string_view below,
                    std::vector<const Json*> outer = {});

  // An error if a field was in no record.
  absl::Status Finish() const;

 private:
  absl::Status ReadRow(std::span<const Json* const> nest, int64_t line);
  absl::Status AddValues(const Json& value, size_t field, DataRow& row) const;

  const Fields& fields_;
  RowPlace place_;
  RowSink sink_;
  std::vector<bool> seen_;              // by field
  std::vector<absl::Status> absences_;  // by field, from the first row; then that of `records`
  int64_t rows_ = 0;
};

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_FIELDS_H_
