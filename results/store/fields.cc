#include "results/store/fields.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace ablate {

void JsonFields::Require(bool holds, std::string_view key, std::string_view expected) const {
  if (holds || !status_.ok()) return;
  status_ = absl::InvalidArgumentError(absl::StrCat("'", key, "' must be ", expected));
}

std::string JsonFields::AsText(const Json& value, std::string_view key) const {
  const std::string* text = value.string();
  Require(text != nullptr, key, "text");
  return text != nullptr ? *text : "";
}

double JsonFields::AsRealOrNan(const Json& value, std::string_view key) const {
  Require(value.is_null() || value.number().has_value(), key, "made of numbers");
  return value.number().value_or(std::numeric_limits<double>::quiet_NaN());
}

const Json::Array& JsonFields::Items(std::string_view key) const {
  static const Json::Array kNone;
  const Json::Array* items = object_[key].array();
  Require(items != nullptr, key, "an array");
  return items != nullptr ? *items : kNone;
}

const Json::Object& JsonFields::Members(std::string_view key) const {
  static const Json::Object kNone;
  const Json::Object* members = object_[key].object();
  Require(members != nullptr, key, "an object");
  return members != nullptr ? *members : kNone;
}

std::string JsonFields::Text(std::string_view key) const { return AsText(object_[key], key); }

std::string JsonFields::Id(std::string_view key) const {
  std::string id = Text(key);
  Require(IsStorableId(id), key, "1 to 128 letters, digits, '-' or '_'");
  return id;
}

bool JsonFields::Flag(std::string_view key) const {
  const std::optional<bool> value = object_[key].boolean();
  Require(value.has_value(), key, "true or false");
  return value.value_or(false);
}

int64_t JsonFields::Integer(std::string_view key) const {
  const std::optional<int64_t> value = object_[key].integer();
  Require(value.has_value(), key, "a whole number");
  return value.value_or(0);
}

double JsonFields::Real(std::string_view key) const {
  const std::optional<double> value = object_[key].number();
  Require(value.has_value(), key, "a number");
  return value.value_or(0);
}

std::optional<double> JsonFields::OptionalReal(std::string_view key) const {
  if (object_[key].is_null()) return std::nullopt;
  return Real(key);
}

size_t JsonFields::Choice(std::string_view key, std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, Text(key));
  if (found != names.end()) return found - names.begin();
  Require(false, key, absl::StrCat("one of ", absl::StrJoin(names, ", ")));
  return 0;
}

std::vector<std::string> JsonFields::Texts(std::string_view key) const {
  std::vector<std::string> texts;
  for (const Json& item : Items(key)) texts.push_back(AsText(item, key));
  return texts;
}

std::vector<double> JsonFields::Reals(std::string_view key) const {
  const Json::Array& items = Items(key);
  std::vector<double> reals;
  reals.reserve(items.size());
  for (const Json& item : items) reals.push_back(AsRealOrNan(item, key));
  return reals;
}

std::map<std::string, std::string> JsonFields::TextMap(std::string_view key) const {
  std::map<std::string, std::string> texts;
  for (const auto& [name, value] : Members(key)) texts[name] = AsText(value, name);
  return texts;
}

std::map<std::string, double> JsonFields::RealMap(std::string_view key) const {
  std::map<std::string, double> reals;
  for (const auto& [name, value] : Members(key)) reals[name] = AsRealOrNan(value, key);
  return reals;
}

JsonFields JsonFields::Object(std::string_view key) const {
  Require(object_[key].object() != nullptr, key, "an object");
  return {object_[key], status_};
}

std::vector<JsonFields> JsonFields::Objects(std::string_view key) const {
  std::vector<JsonFields> objects;
  for (const Json& item : Items(key)) {
    Require(item.object() != nullptr, key, "an array of objects");
    objects.emplace_back(item, status_);
  }
  return objects;
}

bool IsStorableId(std::string_view id) {
  return !id.empty() && id.size() <= 128 && std::ranges::all_of(id, [](char c) {
    return absl::ascii_isalnum(c) || c == '-' || c == '_';
  });
}

Json NewDocument(std::string_view kind, int64_t version, Json::Object members) {
  Json::Object document = {{"format", absl::StrCat("ablate.", kind)}, {"version", version}};
  std::ranges::move(members, std::back_inserter(document));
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

Json MachineToJson(const Machine& machine) {
  return Json::Object{{"cpu", machine.cpu},
                      {"instruction_set", machine.instruction_set},
                      {"cores", machine.cores},
                      {"system", machine.system}};
}

Machine MachineFromJson(const JsonFields& fields) {
  return {.cpu = fields.Text("cpu"),
          .instruction_set = fields.Text("instruction_set"),
          .cores = fields.Integer("cores"),
          .system = fields.Text("system")};
}

}  // namespace ablate
