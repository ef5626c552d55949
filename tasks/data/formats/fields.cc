#include "tasks/data/formats/fields.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tasks/data/formats/chat.h"
#include "tasks/data/formats/field_paths.h"

namespace ablate {
namespace {

// So many rows without any of the fields show a wrong name; the rest need not be read.
constexpr int64_t kMaxRowsWithoutFields = 10'000;

absl::Status ObjectError(const Json& object, std::string_view path) {
  constexpr size_t kMaxShown = 6;
  if (IsRawBytes(object)) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", path, "' holds bytes that are not UTF-8 text"));
  }
  std::vector<std::string> keys = KeysOf(object);
  if (keys.empty() || std::ranges::all_of(keys[0], absl::ascii_isdigit)) {
    return absl::InvalidArgumentError(
        absl::StrCat("'", path,
                     "' must be a text, a number or a list of them (from pandas, export with "
                     "orient=\"records\")"));
  }
  keys.resize(std::min(keys.size(), kMaxShown));
  return absl::InvalidArgumentError(
      absl::StrCat("'", path, "' holds objects; name one of their fields: ", path, ".",
                   absl::StrJoin(keys, absl::StrCat(", ", path, "."))));
}

}  // namespace

absl::Status RowPlace::Error(int64_t number, std::string_view cause) const {
  if (has_lines) return LineError(file, number, cause);
  return absl::InvalidArgumentError(absl::StrCat(file, ": ", Name(number), ": ", cause));
}

std::string RowPlace::Name(int64_t number) const {
  return absl::StrCat(has_lines ? "line " : "row ", number);
}

RecordReader::RecordReader(const Fields& fields, RowPlace place, RowSink sink)
    : fields_(fields),
      place_(place),
      sink_(sink),
      seen_(fields.required()),
      absences_(fields.paths.size() + 1) {}

absl::Status RecordReader::Read(const Json& record, int64_t line, std::string_view below,
                                std::vector<const Json*> outer) {
  if (record.is_null()) return absl::OkStatus();
  if (record.array() != nullptr) {
    for (const Json& item : *record.array()) ABSL_RETURN_IF_ERROR(Read(item, line, below, outer));
    return absl::OkStatus();
  }
  if (record.object() == nullptr) {
    return place_.Error(line, absl::StrCat("`records: ", fields_.records,
                                           "` must lead to objects, and here it does not"));
  }
  outer.push_back(&record);
  if (below.empty()) return ReadRow(outer, line);

  const size_t dot = std::min(below.find('.'), below.size());
  const std::string_view key = below.substr(0, dot);
  std::vector<const Json*> inner;
  if (!FollowPath(record, key, inner).ok() || inner.empty()) {
    if (absences_.back().ok()) {
      absences_.back() = place_.Error(
          line, absl::StrCat("in `records`: ", FindColumn(KeysOf(record), key).status().message()));
    }
    return absl::OkStatus();
  }
  return Read(*inner[0], line, below.substr(std::min(dot + 1, below.size())), outer);
}

absl::Status RecordReader::ReadRow(std::span<const Json* const> nest, int64_t line) {
  DataRow row{.line = line};
  std::vector<std::string> absent;
  for (size_t field = 0; field < fields_.paths.size(); ++field) {
    row.cells.emplace_back();
    std::vector<const Json*> values;
    bool found = false;
    for (const Json* record : std::views::reverse(nest)) {
      const absl::StatusOr<bool> here = FollowPath(*record, fields_.paths[field], values);
      if (!here.ok()) return place_.Error(line, here.status().message());
      found = *here;
      if (found) break;
    }
    if (field < seen_.size()) {
      if (found) seen_[field] = true;
      if (!found && rows_ == 0) absent.push_back(fields_.paths[field]);
    }
    for (const Json* value : values) {
      const absl::Status added = AddValues(*value, field, row);
      if (!added.ok()) return place_.Error(line, added.message());
    }
  }
  for (size_t field = 0; !absent.empty(); ++field) {
    if (seen_[field]) continue;
    absences_[field] = place_.Error(line, ExplainAbsence(*nest.back(), absent, fields_.records));
    absent.erase(absent.begin());
  }
  if (++rows_ == kMaxRowsWithoutFields && std::ranges::count(seen_, true) == 0) return Finish();
  return sink_(row);
}

absl::Status RecordReader::AddValues(const Json& value, size_t field, DataRow& row) const {
  std::vector<std::string>& cell = row.cells[field];
  const std::string& path = fields_.paths[field];
  if (auto turns = ReadChat(value, fields_.old_rules)) {
    const auto reply = std::find_if(turns->rbegin(), turns->rend(),
                                    [](const ChatTurn& turn) { return turn.IsAssistant(); });
    if (field >= fields_.texts) {
      if (reply != turns->rend()) cell.push_back(reply->content);
      return absl::OkStatus();
    }
    const auto answers = std::span(fields_.paths).subspan(fields_.texts);
    if (reply != turns->rend() && std::ranges::any_of(answers, [&](const std::string& answer) {
          return PathStartsAt(answer, path);
        })) {
      turns->resize(turns->rend() - reply - 1);
    }
    for (const ChatTurn& turn : *turns) cell.push_back(absl::StrCat(turn.role, ": ", turn.content));
    if (!fields_.old_rules) row.chats.push_back(field);
  } else if (value.array() != nullptr) {
    for (const Json& item : *value.array()) ABSL_RETURN_IF_ERROR(AddValues(item, field, row));
  } else if (value.object() != nullptr) {
    std::optional<ChatTurn> turn = ReadTurn(value, fields_.old_rules);
    if (!turn) return ObjectError(value, path);
    cell.push_back(std::move(turn->content));
  } else if (!value.is_null()) {
    cell.push_back(value.string() ? *value.string() : value.Compact());
  }
  return absl::OkStatus();
}

absl::Status RecordReader::Finish() const {
  if (rows_ == 0) return absences_.back();
  for (size_t field = 0; field < seen_.size(); ++field) {
    if (!seen_[field]) return absences_[field];
  }
  return absl::OkStatus();
}

}  // namespace ablate
