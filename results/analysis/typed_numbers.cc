#include "results/analysis/typed_numbers.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ablate {
namespace {

std::optional<double> ParseNumber(std::string_view cell, char decimal_mark) {
  const std::string spelt = absl::StrReplaceAll(cell, {{"−", "-"}, {" %", "%"}});
  std::string_view text = spelt;
  const double scale = absl::ConsumeSuffix(&text, "%") ? 100 : 1;
  const std::string_view sign = absl::ConsumePrefix(&text, "-") ? "-" : "";
  const size_t mark = text.find(decimal_mark);
  const std::vector<std::string_view> groups =
      absl::StrSplit(text.substr(0, mark), absl::ByAnyChar(decimal_mark == '.' ? ", '" : ". '"));
  const auto is_full = [](std::string_view group) {
    return group.size() == 3 && std::ranges::all_of(group, absl::ascii_isdigit);
  };
  if (groups.size() > 1 &&
      (groups[0].empty() || groups[0].size() > 3 || groups[0].starts_with('0') ||
       !std::all_of(groups.begin() + 1, groups.end(), is_full))) {
    return std::nullopt;
  }
  std::string plain = absl::StrCat(sign, absl::StrJoin(groups, ""));
  if (mark != std::string_view::npos) absl::StrAppend(&plain, ".", text.substr(mark + 1));
  double value = 0;
  return absl::SimpleAtod(plain, &value) ? std::optional(value / scale) : std::nullopt;
}

// As far as the first that is no number.
std::vector<double> ParseColumn(std::span<const DataRow> rows, size_t column, char decimal_mark) {
  std::vector<double> values;
  for (const DataRow& row : rows) {
    const std::optional<double> value = ParseNumber(row.cells[column].front(), decimal_mark);
    if (!value) break;
    values.push_back(*value);
  }
  return values;
}

}  // namespace

absl::StatusOr<std::vector<double>> ReadNumbers(std::span<const DataRow> rows, size_t column,
                                                std::string_view file) {
  std::vector<double> with_point = ParseColumn(rows, column, '.');
  std::vector<double> with_comma = ParseColumn(rows, column, ',');
  if (const size_t read = std::max(with_point.size(), with_comma.size()); read < rows.size()) {
    return LineError(file, rows[read].line,
                     absl::StrCat("'", rows[read].cells[column].front(),
                                  "' is not a number, or not written like those above it"));
  }
  if (with_comma.size() < rows.size()) return with_point;
  if (with_point.size() < rows.size()) return with_comma;
  const auto doubtful = std::ranges::find_if(rows, [column](const DataRow& row) {
    return row.cells[column].front().find(',') != std::string::npos;
  });
  if (doubtful == rows.end()) return with_point;
  return LineError(
      file, doubtful->line,
      absl::StrCat(
          "the comma in '", doubtful->cells[column].front(),
          "' may mark decimals or thousands; write the column with decimal points and no commas"));
}

}  // namespace ablate
