#include "results/store/fields.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"

namespace ablate {

void FieldWriter::Add(std::string_view key, Json value) {
  members_.emplace_back(key, std::move(value));
}

void FieldWriter::Bytes(std::string_view key, const std::string& text) {
  Add(key, absl::CEscape(text));
}

void FieldWriter::Bytes(std::string_view key, const std::vector<std::string>& texts) {
  Add(key, EachToJson(texts, [](const std::string& text) { return absl::CEscape(text); }));
}

void FieldReader::Bytes(std::string_view key, std::string& text) {
  (*this)(key, text);
  Require(absl::CUnescape(text, &text), key, "escaped as in C");
}

void FieldReader::Bytes(std::string_view key, std::vector<std::string>& texts) {
  (*this)(key, texts);
  for (std::string& text : texts) Require(absl::CUnescape(text, &text), key, "escaped as in C");
}

void FieldReader::Require(bool holds, std::string_view key, std::string_view expected) {
  if (!holds) status_.Update(RequireOfField(holds, key, expected));
}

void FieldReader::Read(const Json& json, std::string_view key, bool& value) {
  Require(json.boolean().has_value(), key, "true or false");
  value = json.boolean().value_or(false);
}

void FieldReader::Read(const Json& json, std::string_view key, int64_t& value) {
  Require(json.integer().has_value(), key, "a whole number");
  value = json.integer().value_or(0);
}

void FieldReader::Read(const Json& json, std::string_view key, double& value) {
  Require(json.number().has_value(), key, "a number");
  value = json.number().value_or(0);
}

void FieldReader::Read(const Json& json, std::string_view key, std::string& value) {
  Require(json.string() != nullptr, key, "text");
  if (json.string() != nullptr) value = *json.string();
}

void FieldReader::Read(const Json& json, std::string_view, Json& value) { value = json; }

void FieldReader::ReadItem(const Json& json, std::string_view key, double& value) {
  Require(json.is_null() || json.number().has_value(), key, "made of numbers");
  value = json.number().value_or(std::numeric_limits<double>::quiet_NaN());
}

const Json::Array& FieldReader::Items(const Json& json, std::string_view key) {
  static const Json::Array kNone;
  Require(json.array() != nullptr, key, "an array");
  return json.array() != nullptr ? *json.array() : kNone;
}

const Json::Object& FieldReader::Members(const Json& json, std::string_view key) {
  static const Json::Object kNone;
  Require(json.object() != nullptr, key, "an object");
  return json.object() != nullptr ? *json.object() : kNone;
}

size_t FieldReader::Choice(std::string_view key, std::span<const std::string_view> names) {
  std::string name;
  (*this)(key, name);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  Require(false, key, absl::StrCat("one of ", absl::StrJoin(names, ", ")));
  return 0;
}

absl::Status RequireOfField(bool holds, std::string_view key, std::string_view expected) {
  if (holds) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("'", key, "' must be ", expected));
}

bool IsStorableId(std::string_view id) {
  return !id.empty() && id.size() <= 128 && std::ranges::all_of(id, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  });
}

absl::Status CheckIdField(std::string_view id) {
  return RequireOfField(IsStorableId(id), "id", "1 to 128 letters, digits, '-' or '_'");
}

Json NewDocument(std::string_view kind, int64_t version, const Json& members) {
  Json::Object document = {{"format", absl::StrCat("ablate.", kind)}, {"version", version}};
  document.insert(document.end(), members.object()->begin(), members.object()->end());
  return document;
}

absl::StatusOr<Json> ParseDocument(std::string_view text, std::string_view kind, int64_t version) {
  ABSL_ASSIGN_OR_RETURN(Json document, Json::Parse(text));
  const int64_t found = document["version"].integer().value_or(0);
  if (document["format"] != Json(absl::StrCat("ablate.", kind)) || found < 1) {
    return absl::InvalidArgumentError(absl::StrCat("not an ablate ", kind));
  }
  if (found > version) {
    return absl::FailedPreconditionError(absl::StrCat(
        "a newer ablate wrote this ", kind, " in version ", found, "; this one reads ", version));
  }
  return document;
}

}  // namespace ablate
