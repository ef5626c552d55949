#include <algorithm>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/json.h"
#include "tasks/data/formats/json_text.h"
#include "tasks/data/formats/readers.h"

namespace ablate {
namespace {

constexpr size_t kMaxRecordBytes = 64 << 20;

// The text of the array that is the member `key` of `object`, or nothing.
std::string_view ArrayMember(std::string_view object, std::string_view key) {
  for (size_t i = 1; i < object.size(); ++i) {
    std::string_view rest = object.substr(i);
    if (rest[0] == '{' || rest[0] == '[') i += JsonValueSize(rest) - 1;
    if (rest[0] != '"') continue;
    const size_t size = JsonStringSize(rest);
    if (size == std::string_view::npos) break;
    i += size - 1;
    if (rest.substr(1, size - 2) != key) continue;
    rest = absl::StripLeadingAsciiWhitespace(rest.substr(size));
    if (!absl::ConsumePrefix(&rest, ":")) continue;
    rest = absl::StripLeadingAsciiWhitespace(rest);
    if (rest.starts_with('[')) return rest.substr(0, JsonValueSize(rest));
  }
  return {};
}

// Cuts the text into records, so that each has a line and only one is parsed at a time.
struct RecordScanner {
  std::string_view file;
  std::string_view rest;
  int64_t line = 1;

  // Of a sequence of records, or an array of them. `below` and `outer` are as for RecordReader.
  absl::Status ReadAll(RecordReader& reader, std::string_view below, const Json* outer) {
    const bool in_array = TakeBracket('[');
    while (!(in_array && TakeBracket(']'))) {
      SkipGap();
      if (rest.empty()) {
        return in_array ? LineError(file, line, "the array never closes") : absl::OkStatus();
      }
      ABSL_RETURN_IF_ERROR(ReadRecord(reader, below, outer));
    }
    return rest.empty() ? absl::OkStatus() : LineError(file, line, "text follows the array");
  }

 private:
  std::string_view Take(size_t size) {
    const std::string_view taken = rest.substr(0, size);
    for (size_t at = 0; (at = taken.find('\n', at)) != std::string_view::npos; ++at) ++line;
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

  absl::StatusOr<Json> Parse(std::string_view record, int64_t start) const {
    if (record.size() > kMaxRecordBytes) {
      return LineError(file, start,
                       "the record that starts here never closes, or is over the limit of 64 MB; "
                       "if it holds the records, give their path as `records` under `data`");
    }
    absl::StatusOr<Json> parsed = ParseJsonRecord(record);
    if (parsed.ok()) return parsed;
    return LineError(file, start,
                     absl::StrCat("in the record that starts here: ", parsed.status().message()));
  }

  absl::Status ReadRecord(RecordReader& reader, std::string_view below, const Json* outer) {
    if (absl::ConsumePrefix(&rest, "null")) return absl::OkStatus();
    if (!rest.starts_with('{')) {
      return LineError(file, line, "expected a JSON object, which starts with {");
    }
    RecordScanner inner = *this;
    const int64_t start = line;
    const std::string_view text = Take(JsonValueSize(rest));
    const size_t dot = std::min(below.find('.'), below.size());
    const std::string_view nested =
        outer != nullptr || below.empty() ? "" : ArrayMember(text, below.substr(0, dot));
    if (nested.empty()) {
      ABSL_ASSIGN_OR_RETURN(const Json record, Parse(text, start));
      return reader.Read(record, start, below,
                         outer ? std::vector{outer} : std::vector<const Json*>());
    }
    // One object may hold the whole file, so its array is scanned and not parsed.
    const std::string_view before = inner.Take(nested.data() - text.data());
    ABSL_ASSIGN_OR_RETURN(
        const Json around,
        Parse(absl::StrCat(before, "[]", text.substr(before.size() + nested.size())), start));
    inner.rest = nested;
    return inner.ReadAll(reader, below.substr(std::min(dot + 1, below.size())), &around);
  }
};

}  // namespace

absl::Status ForEachJsonRow(const OpenedFile& file, RowSink sink) {
  RecordReader reader(file.reading.fields, file.place(), sink);
  RecordScanner scanner{.file = file.path, .rest = file.content.view()};
  ABSL_RETURN_IF_ERROR(scanner.ReadAll(reader, file.reading.fields.records, nullptr));
  return reader.Finish();
}

}  // namespace ablate
