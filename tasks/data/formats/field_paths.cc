#include "tasks/data/formats/field_paths.h"

#include <algorithm>
#include <optional>

#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "base/text/rows.h"
#include "base/text/unicode.h"

namespace ablate {
namespace {

std::string_view After(std::string_view path, size_t dot) {
  return dot == std::string_view::npos ? "" : path.substr(dot + 1);
}

bool SameName(std::string_view a, std::string_view b) {
  return a == b || LowerCase(CleanValue(a)) == LowerCase(CleanValue(b));
}

// A key may hold dots itself. The longest wins, and the exact spelling before any other.
absl::StatusOr<bool> FollowKey(const Json& object, std::string_view path,
                               std::vector<const Json*>& found) {
  for (const bool exact : {true, false}) {
    size_t dot = std::string_view::npos;
    do {
      const std::string_view key = path.substr(0, dot);
      const Json* member = nullptr;
      for (const auto& [name, value] : *object.object()) {
        if (exact ? name != key : !SameName(name, key)) continue;
        if (member != nullptr) return FindColumn(KeysOf(object), key).status();
        member = &value;
      }
      if (member != nullptr) return FollowPath(*member, After(path, dot), found);
      dot = key.rfind('.');
    } while (dot != std::string_view::npos);
  }
  return false;
}

// Where a key lies deep in a record.
struct Location {
  std::string list;  // the path to the innermost list of objects on the way, if any
  std::string path;
};

std::optional<Location> Locate(const Json& value, std::string_view key, const Location& here) {
  if (value.array() != nullptr && !value.array()->empty()) {
    return Locate(value.array()->front(), key, {here.path, here.path});
  }
  if (value.object() == nullptr) return std::nullopt;
  for (const auto& [name, member] : *value.object()) {
    Location below{here.list, absl::StrCat(here.path, here.path.empty() ? "" : ".", name)};
    if (absl::EqualsIgnoreCase(name, key)) return below;
    if (std::optional<Location> found = Locate(member, key, below)) return found;
  }
  return std::nullopt;
}

}  // namespace

bool PathStartsAt(std::string_view path, std::string_view key) {
  for (size_t dot = path.find('.'); dot != std::string_view::npos; dot = path.find('.', dot + 1)) {
    if (SameName(path.substr(0, dot), key)) return true;
  }
  return SameName(path, key);
}

absl::StatusOr<bool> FollowPath(const Json& value, std::string_view path,
                                std::vector<const Json*>& found) {
  if (path.empty() || value.is_null()) {
    found.push_back(&value);
    return true;
  }
  if (value.object() != nullptr) return FollowKey(value, path, found);
  if (value.array() == nullptr) return false;
  const Json::Array& items = *value.array();
  const size_t dot = path.find('.');
  if (int64_t index = 0; absl::SimpleAtoi(path.substr(0, dot), &index)) {
    if (index < 0) index += std::ssize(items);
    if (index < 0 || index >= std::ssize(items)) return true;
    return FollowPath(items[index], After(path, dot), found);
  }
  bool any = items.empty();
  for (const Json& item : items) {
    ABSL_ASSIGN_OR_RETURN(const bool here, FollowPath(item, path, found));
    any |= here;
  }
  return any;
}

std::vector<std::string> KeysOf(const Json& object) {
  std::vector<std::string> keys;
  if (object.object() == nullptr) return keys;
  for (const auto& [key, value] : *object.object()) keys.push_back(key);
  return keys;
}

std::string ExplainAbsence(const Json& record, std::span<const std::string> paths,
                           std::string_view records) {
  std::optional<Location> deepest;
  for (const std::string& path : paths) {
    const std::string_view key = std::string_view(path).substr(0, path.find('.'));
    const std::optional<Location> found = Locate(record, key, {});
    if (!found || absl::EqualsIgnoreCase(found->path, key)) continue;
    if (!deepest || found->list.size() > deepest->list.size()) deepest = found;
  }
  if (deepest && !deepest->list.empty()) {
    return absl::StrCat("the records are nested under '",
                        deepest->list.substr(0, deepest->list.find('.')),
                        "'; put `records: ", records, records.empty() ? "" : ".", deepest->list,
                        "` under `data`, and they also get the fields around them");
  }
  if (deepest) return absl::StrCat("'", paths[0], "' is nested; name it as '", deepest->path, "'");

  // The fields of the deepest object that the path does reach.
  const std::string_view path = paths[0];
  for (size_t dot = path.rfind('.'); dot != std::string_view::npos && dot > 0;
       dot = path.rfind('.', dot - 1)) {
    std::vector<const Json*> found;
    if (!FollowPath(record, path.substr(0, dot), found).ok() || found.empty()) continue;
    const Json::Array* items = found[0]->array();
    return absl::StrCat("in '", path.substr(0, dot), "': ",
                        UnknownName("field", After(path, dot),
                                    KeysOf(items && !items->empty() ? items->front() : *found[0])));
  }
  return UnknownName("column", path, KeysOf(record));
}

}  // namespace ablate
