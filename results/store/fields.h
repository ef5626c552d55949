#ifndef RESULTS_STORE_FIELDS_H_
#define RESULTS_STORE_FIELDS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/json.h"
#include "results/store/machine.h"

namespace ablate {

// Reads the typed members of a JSON object. The first member that is missing or of the wrong type
// sets `status`, and reading goes on with empty values, so a parser checks once, at its end.
// Members that nobody asks for are ignored.
class JsonFields {
 public:
  JsonFields(const Json& object, absl::Status& status) : object_(object), status_(status) {}

  std::string Text(std::string_view key) const;
  std::string Id(std::string_view key) const;  // safe as a file name
  bool Flag(std::string_view key) const;
  int64_t Integer(std::string_view key) const;
  double Real(std::string_view key) const;
  std::optional<double> OptionalReal(std::string_view key) const;
  size_t Choice(std::string_view key, std::span<const std::string_view> names) const;

  std::vector<std::string> Texts(std::string_view key) const;
  std::vector<double> Reals(std::string_view key) const;  // null reads as NaN
  std::map<std::string, std::string> TextMap(std::string_view key) const;
  std::map<std::string, double> RealMap(std::string_view key) const;  // null reads as NaN

  JsonFields Object(std::string_view key) const;
  std::vector<JsonFields> Objects(std::string_view key) const;
  const Json& Raw(std::string_view key) const { return object_[key]; }

  // Unless `holds`, fails with "'key' must be <expected>".
  void Require(bool holds, std::string_view key, std::string_view expected) const;

 private:
  const Json::Array& Items(std::string_view key) const;
  const Json::Object& Members(std::string_view key) const;
  std::string AsText(const Json& value, std::string_view key) const;
  double AsRealOrNan(const Json& value, std::string_view key) const;

  const Json& object_;
  absl::Status& status_;
};

bool IsStorableId(std::string_view id);

// A stored file starts {"format": "ablate.<kind>", "version": <version>}.
Json NewDocument(std::string_view kind, int64_t version, Json::Object members);
// FailedPrecondition if the file's version is above `version`.
absl::StatusOr<Json> ParseDocument(std::string_view text, std::string_view kind, int64_t version);

template <typename Items, typename Convert>
Json EachToJson(const Items& items, Convert convert) {
  Json::Array converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return converted;
}

Json MachineToJson(const Machine& machine);
Machine MachineFromJson(const JsonFields& fields);

}  // namespace ablate

#endif  // RESULTS_STORE_FIELDS_H_
