#ifndef BASE_TEXT_ROWS_H_
#define BASE_TEXT_ROWS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace ablate {

// What the user says about a CSV or TSV file.
struct TableStyle {
  bool header = true;          // without one, columns are numbers from 1
  std::optional<bool> quotes;  // whether they enclose fields; if unsaid, they do, but in TSV that
                               // cannot be read so
};

// What a reader found in one row of a file, for the columns that it was asked for.
struct DataRow {
  int64_t line = 0;
  std::vector<std::vector<std::string>> cells;  // each one value, or in JSON any number
  std::vector<size_t> chats;                    // the cells whose values are the turns of a chat
};

// Takes each row as it is read, and may use it up. An error ends the reading.
using RowSink = absl::FunctionRef<absl::Status(DataRow& row)>;

// InvalidArgument: "file:line: cause".
absl::Status LineError(std::string_view file, int64_t line, std::string_view cause);

// Where `column` stands among `names`, whatever its letter case and spaces. NotFound if nowhere,
// InvalidArgument if in two places.
absl::StatusOr<size_t> FindColumn(std::span<const std::string> names, std::string_view column);

}  // namespace ablate

#endif  // BASE_TEXT_ROWS_H_
