#ifndef RESULTS_STORE_FIELDS_H_
#define RESULTS_STORE_FIELDS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"

// A struct that is stored or sent as JSON lists its fields once, for writing and reading alike:
//
//   void VisitFields(auto& field) {
//     field("seed", seed);
//     field("status", status, kStatusNames);  // an enum
//     field.Optional("rounds", rounds);       // left out while it has its type's empty value
//     field.Bytes("path", path);              // text that need not be UTF-8
//     field.Columns("curve", curve);          // a list of structs, as an array for each field
//   }
//
// A field is a number, a text, a Json, such a struct, or an optional, vector or map of those.
// Reading ignores members that it does not know, and in a vector or a map takes null for NaN.
namespace ablate {

template <typename T>
Json Encode(const T& value);

class FieldWriter {
 public:
  void operator()(std::string_view key, const auto& value) { Add(key, Encode(value)); }
  void operator()(std::string_view key, auto choice, std::span<const std::string_view> names) {
    Add(key, names[static_cast<size_t>(choice)]);
  }
  template <typename T>
  void Optional(std::string_view key, const T& value) {
    if (Json json = Encode(value); json != Encode(T())) Add(key, std::move(json));
  }
  void Bytes(std::string_view key, const std::string& text);
  void Bytes(std::string_view key, const std::vector<std::string>& texts);
  template <typename T>
  void Columns(std::string_view key, std::vector<T>& rows) {
    Json::Object columns;
    auto start = [&](std::string_view name, auto) { columns.emplace_back(name, Json::Array()); };
    T().VisitFields(start);
    for (T& row : rows) {
      auto append = [column = columns.begin()](std::string_view, auto value) mutable {
        (column++)->second.Append(value);
      };
      row.VisitFields(append);
    }
    Add(key, std::move(columns));
  }

  Json::Object Take() { return std::move(members_); }

 private:
  void Add(std::string_view key, Json value);

  Json::Object members_;
};

// The first member that is missing or of the wrong type sets `status`, and reading goes on.
class FieldReader {
 public:
  FieldReader(const Json& object, absl::Status& status) : object_(object), status_(status) {}

  void operator()(std::string_view key, auto& value) { Read(object_[key], key, value); }
  template <typename Enum>
  void operator()(std::string_view key, Enum& choice, std::span<const std::string_view> names) {
    choice = static_cast<Enum>(Choice(key, names));
  }
  void Optional(std::string_view key, auto& value) {
    if (!object_[key].is_null()) (*this)(key, value);
  }
  void Bytes(std::string_view key, std::string& text);
  void Bytes(std::string_view key, std::vector<std::string>& texts);
  template <typename T>
  void Columns(std::string_view key, std::vector<T>& rows) {
    std::optional<size_t> count;
    auto measure = [&](std::string_view name, auto) {
      const size_t size = Items(object_[key][name], name).size();
      if (!count) count = size;
      Require(size == *count, name, "as long as the other columns");
    };
    T().VisitFields(measure);
    for (size_t i = 0; status_.ok() && i < count; ++i) {
      auto read = [&](std::string_view name, auto& value) {
        ReadItem((*object_[key][name].array())[i], name, value);
      };
      rows.emplace_back().VisitFields(read);
    }
  }

  // Unless `holds`, fails with "'key' must be <expected>".
  void Require(bool holds, std::string_view key, std::string_view expected);

 private:
  void Read(const Json& json, std::string_view key, bool& value);
  void Read(const Json& json, std::string_view key, int64_t& value);
  void Read(const Json& json, std::string_view key, double& value);
  void Read(const Json& json, std::string_view key, std::string& value);
  void Read(const Json& json, std::string_view key, Json& value);
  template <typename T>
  void Read(const Json& json, std::string_view key, std::optional<T>& value) {
    if (!json.is_null()) Read(json, key, value.emplace());
  }
  template <typename T>
  void Read(const Json& json, std::string_view key, std::vector<T>& values) {
    for (const Json& item : Items(json, key)) ReadItem(item, key, values.emplace_back());
  }
  template <typename Key, typename T, typename Order>
  void Read(const Json& json, std::string_view key, std::map<Key, T, Order>& values) {
    for (const auto& [name, item] : Members(json, key)) {
      if constexpr (std::is_integral_v<Key>) {
        Key number = 0;
        Require(absl::SimpleAtoi(name, &number), key, "keyed by whole numbers");
        ReadItem(item, key, values[number]);
      } else {
        ReadItem(item, key, values[name]);
      }
    }
  }
  void Read(const Json& json, std::string_view key, auto& value) {
    Members(json, key);
    FieldReader inner(json, status_);
    value.VisitFields(inner);
  }

  void ReadItem(const Json& json, std::string_view key, auto& value) { Read(json, key, value); }
  void ReadItem(const Json& json, std::string_view key, double& value);

  const Json::Array& Items(const Json& json, std::string_view key);
  const Json::Object& Members(const Json& json, std::string_view key);
  size_t Choice(std::string_view key, std::span<const std::string_view> names);

  const Json& object_;
  absl::Status& status_;
};

template <typename Items, typename Convert>
Json EachToJson(const Items& items, Convert convert) {
  Json::Array converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return converted;
}

template <typename T>
Json Encode(const T& value) {
  if constexpr (requires(T visited, FieldWriter writer) { visited.VisitFields(writer); }) {
    FieldWriter writer;
    const_cast<T&>(value).VisitFields(writer);
    return writer.Take();
  } else if constexpr (requires { value.has_value(); }) {
    return value ? Encode(*value) : Json();
  } else if constexpr (requires { typename T::mapped_type; }) {
    Json::Object members;
    for (const auto& [key, item] : value) members.emplace_back(absl::StrCat(key), Encode(item));
    return members;
  } else if constexpr (std::is_convertible_v<T, Json>) {
    return value;
  } else {
    return EachToJson(value, Encode<typename T::value_type>);
  }
}

template <typename T>
absl::StatusOr<T> Decode(const Json& json) {
  absl::Status status;
  FieldReader reader(json, status);
  T value;
  value.VisitFields(reader);
  ABSL_RETURN_IF_ERROR(status);
  return value;
}

// InvalidArgument, "'key' must be <expected>", unless `holds`.
absl::Status RequireOfField(bool holds, std::string_view key, std::string_view expected);

// Whether it is safe as a file name: 1 to 128 letters, digits, '-' or '_'.
bool IsStorableId(std::string_view id);
absl::Status CheckIdField(std::string_view id);

// A stored file starts {"format": "ablate.<kind>", "version": <version>}.
Json NewDocument(std::string_view kind, int64_t version, const Json& members);
// FailedPrecondition if the file's version is above `version`.
absl::StatusOr<Json> ParseDocument(std::string_view text, std::string_view kind, int64_t version);

template <typename T>
absl::StatusOr<T> DecodeDocument(std::string_view text, std::string_view kind, int64_t version) {
  ABSL_ASSIGN_OR_RETURN(const Json document, ParseDocument(text, kind, version));
  return Decode<T>(document);
}

}  // namespace ablate

#endif  // RESULTS_STORE_FIELDS_H_
