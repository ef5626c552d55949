#ifndef BASE_TEXT_DELIMITED_H_
#define BASE_TEXT_DELIMITED_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/text/rows.h"

namespace ablate {

// Reads `columns` from CSV or TSV text whose rows end in LF, or all in CR. The header is the first
// row that names them all, and it settles the separator (comma, semicolon, tab or bar). Rows above
// it and empty rows are passed over. `file` is for errors.
absl::StatusOr<std::vector<DataRow>> ReadDelimited(std::string_view text, std::string_view file,
                                                   std::span<const std::string> columns,
                                                   TableStyle style = {});

// The same, a row at a time.
absl::Status ForEachDelimitedRow(std::string_view text, std::string_view file,
                                 std::span<const std::string> columns, TableStyle style,
                                 RowSink sink);

// The names in the row that names the most of `columns`; none if no table starts in the first
// lines.
std::vector<std::string> DelimitedHeader(std::string_view text,
                                         std::span<const std::string> columns);

// Whether ReadDelimited would find a header.
bool HasDelimitedHeader(std::string_view text, std::span<const std::string> columns);

}  // namespace ablate

#endif  // BASE_TEXT_DELIMITED_H_
