#include "tasks/data/json_rows.h"

#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"

namespace ablate {
namespace {

// The size of the object with which `text` starts, or of all the text if that never closes.
size_t ObjectSize(std::string_view text) {
  int64_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string) {
      if (c == '\\') ++i;
      in_string = c != '"';
    } else if (c == '"') {
      in_string = true;
    } else if (c == '{') {
      ++depth;
    } else if (c == '}' && --depth == 0) {
      return i + 1;
    }
  }
  return text.size();
}

// Cuts the text into records, so that each has a line and only one is parsed at a time.
struct RecordScanner {
  std::string_view rest;
  int64_t line = 1;

  std::string_view Take(size_t size) {
    const std::string_view taken = rest.substr(0, size);
    line += std::ranges::count(taken, '\n');
    rest.remove_prefix(taken.size());
    return taken;
  }
  void SkipGap() { Take(rest.find_first_not_of(" \t\n,")); }
  bool TakeBracket(char bracket) {
    SkipGap();
    if (!rest.starts_with(bracket)) return false;
    Take(1);
    SkipGap();
    return true;
  }
};

// False if the value is neither a scalar nor a list of them.
bool AppendValues(const Json& value, std::vector<std::string>& cell) {
  for (const Json& item : value.array() ? std::span(*value.array()) : std::span(&value, 1)) {
    if (item.array() != nullptr || item.object() != nullptr) return false;
    if (!item.is_null()) cell.push_back(item.string() ? *item.string() : item.Compact());
  }
  return true;
}

// `absences` keeps, for each column that no record has had yet, the error that says so.
absl::StatusOr<DataRow> ReadRecord(RecordScanner& scanner, std::string_view file,
                                   std::span<const std::string> columns,
                                   std::vector<absl::Status>& absences) {
  DataRow row{.line = scanner.line};
  if (!scanner.rest.starts_with('{')) {
    return LineError(file, row.line, "expected a JSON object, which starts with {");
  }
  const absl::StatusOr<Json> record = Json::Parse(scanner.Take(ObjectSize(scanner.rest)));
  if (!record.ok()) {
    return LineError(file, row.line,
                     absl::StrCat("in the record that starts here: ", record.status().message()));
  }
  std::vector<std::string> keys;
  for (const auto& [key, value] : *record->object()) keys.push_back(key);
  for (size_t i = 0; i < columns.size(); ++i) {
    std::vector<std::string>& cell = row.cells.emplace_back();
    const absl::StatusOr<size_t> place = FindColumn(keys, columns[i]);
    if (!place.ok()) {
      absl::Status error = LineError(file, row.line, place.status().message());
      if (!absl::IsNotFound(place.status())) return error;
      if (absl::IsUnknown(absences[i])) absences[i] = std::move(error);
      continue;
    }
    absences[i] = absl::OkStatus();
    if (!AppendValues((*record->object())[*place].second, cell)) {
      return LineError(file, row.line,
                       absl::StrCat("'", keys[*place],
                                    "' must be a text, a number or a list of them (from pandas, "
                                    "export with orient=\"records\")"));
    }
  }
  return row;
}

}  // namespace

absl::StatusOr<std::vector<DataRow>> ReadJsonRows(std::string_view text, std::string_view file,
                                                  std::span<const std::string> columns) {
  RecordScanner scanner{.rest = text};
  const bool in_array = scanner.TakeBracket('[');
  std::vector<DataRow> rows;
  std::vector<absl::Status> absences(columns.size(), absl::UnknownError("not looked for yet"));
  while (!(in_array && scanner.TakeBracket(']'))) {
    scanner.SkipGap();
    if (scanner.rest.empty()) {
      if (in_array) return LineError(file, scanner.line, "the array never closes");
      break;
    }
    ABSL_ASSIGN_OR_RETURN(rows.emplace_back(), ReadRecord(scanner, file, columns, absences));
  }
  if (!scanner.rest.empty()) return LineError(file, scanner.line, "text follows the array");
  if (rows.empty()) return rows;
  for (const absl::Status& absence : absences) ABSL_RETURN_IF_ERROR(absence);
  return rows;
}

}  // namespace ablate
