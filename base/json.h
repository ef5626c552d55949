#ifndef BASE_JSON_H_
#define BASE_JSON_H_

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

// A JSON value whose objects keep their order. It spares its users the parser's heavy header.
//
//   const Json row = Json::Object{{"name", "rope"}, {"values", Json::ArrayOf(scores)}};
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  // NOLINTBEGIN(google-explicit-constructor): values read like the JSON that they stand for.
  Json();  // null
  Json(std::same_as<bool> auto value) : Json() { value_.emplace<bool>(value); }
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Json(T value) : Json() {
    value_.emplace<int64_t>(static_cast<int64_t>(value));
  }
  Json(double value);  // null unless finite
  Json(const char* value);
  Json(std::string_view value);
  Json(std::string value);
  Json(Array value);
  Json(Object value);
  template <typename T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  // NOLINTEND(google-explicit-constructor)

  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  template <typename Range>
  static Json ArrayOf(const Range& values) {
    return Array(std::begin(values), std::end(values));
  }
  template <typename Map>
  static Json ObjectOf(const Map& members) {
    return Object(std::begin(members), std::end(members));
  }

  // InvalidArgument gives the line, the column and the cause. Nesting is limited to 64 levels.
  static absl::StatusOr<Json> Parse(std::string_view text);

  // Numbers round-trip, and bytes that are not UTF-8 become U+FFFD. Neither ends in a newline.
  std::string Compact() const;
  std::string Pretty() const;  // indented, with each array of scalars on one line

  // Each is empty or null if the value has another type.
  bool is_null() const { return value_.index() == 0; }
  std::optional<bool> boolean() const;
  std::optional<int64_t> integer() const;
  std::optional<double> number() const;  // integers too
  const std::string* string() const { return std::get_if<std::string>(&value_); }
  const Array* array() const { return std::get_if<Array>(&value_); }
  const Object* object() const { return std::get_if<Object>(&value_); }

  // An object's member, or a null value if there is none.
  const Json& operator[](std::string_view key) const;

  // Adds or replaces a member of an object, or appends to an array. Null becomes either.
  void Set(std::string_view key, Json value);
  void Append(Json value);

  bool operator==(const Json& other) const;

 private:
  std::variant<std::monostate, bool, int64_t, double, std::string, Array, Object> value_;
};

}  // namespace ablate

#endif  // BASE_JSON_H_
