// Any bytes give whole rows on rising lines, or an error that names the file.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/check.h"
#include "base/text/delimited.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const bool rows_end_in_cr = text.find('\r') < text.find('\n');
  const int64_t line_ends =
      std::ranges::count(text, '\n') + (rows_end_in_cr ? std::ranges::count(text, '\r') : 0);
  for (const bool header : {true, false}) {
    const std::vector<std::string> columns = {header ? "text" : "1", header ? "label" : "2"};
    const auto rows = ablate::ReadDelimited(text, "input", columns, {.header = header});
    if (!rows.ok()) {
      CHECK(absl::IsInvalidArgument(rows.status()));
      CHECK(rows.status().message().starts_with("input:"));
      continue;
    }
    int64_t line = 0;
    for (const ablate::DataRow& row : *rows) {
      CHECK_EQ(row.cells.size(), columns.size());
      CHECK_GT(row.line, line);
      line = row.line;
    }
    CHECK_LE(line, 1 + line_ends);
  }
  return 0;
}
