#include "base/json.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "absl/log/check.h"
#include "absl/status/status.h"

namespace ablate {
namespace {

// Builds a Json from the parser's events, without the parser's own tree in between.
class TreeBuilder {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the parser names these.
  bool null() { return Add(Json()); }
  bool boolean(bool value) { return Add(value); }
  bool number_integer(int64_t value) { return Add(value); }
  bool number_unsigned(uint64_t value) {
    if (value > std::numeric_limits<int64_t>::max()) return Add(static_cast<double>(value));
    return Add(value);
  }
  bool number_float(double value, const std::string& /*text*/) { return Add(value); }
  bool string(const std::string& value) { return Add(value); }
  static bool binary(const nlohmann::json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return Open(true); }
  bool key(const std::string& key) {
    open_.back().members.emplace_back(key, Json());
    return true;
  }
  bool end_object() { return Close(std::move(open_.back().members)); }
  bool start_array(size_t /*size*/) { return Open(false); }
  bool end_array() { return Close(std::move(open_.back().items)); }
  bool parse_error(size_t /*position*/, const std::string& /*token*/, const std::exception& error) {
    std::string_view cause = error.what();  // "[json.exception.parse_error.101] parse error at..."
    cause.remove_prefix(cause.find("] ") + 2);
    error_ = cause.substr(0, std::min(cause.find("; last read"), kMaxErrorLength));
    return false;
  }
  // NOLINTEND(readability-identifier-naming)

  Json TakeRoot() { return std::move(root_); }
  const std::string& error() const { return error_; }

 private:
  static constexpr size_t kMaxDepth = 64;
  static constexpr size_t kMaxErrorLength = 200;

  struct Container {
    bool is_object;
    Json::Object members;
    Json::Array items;
  };

  bool Open(bool is_object) {
    if (open_.size() == kMaxDepth) {
      error_ = "JSON nested more than 64 levels deep";
      return false;
    }
    open_.push_back({is_object});
    return true;
  }

  bool Close(Json finished) {
    open_.pop_back();
    return Add(std::move(finished));
  }

  bool Add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().is_object) {
      open_.back().members.back().second = std::move(value);
    } else {
      open_.back().items.push_back(std::move(value));
    }
    return true;
  }

  std::vector<Container> open_;
  Json root_;
  std::string error_;
};

void WriteString(const std::string& text, std::string& out) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
}

// The shortest digits that read back as `value`, and as a real number.
void WriteReal(double value, std::string& out) {
  std::array<char, 32> buffer;
  const std::string_view digits(buffer.data(),
                                std::to_chars(buffer.begin(), buffer.end(), value).ptr);
  out += digits;
  if (digits.find_first_of(".e") == std::string_view::npos) out += ".0";
}

constexpr int kCompact = -1;

void Write(const Json& value, int depth, std::string& out);

template <typename Items, typename WriteItem>
void WriteItems(const Items& items, std::string_view brackets, int depth, bool one_line,
                std::string& out, WriteItem write_item) {
  const bool breaks = depth != kCompact && !one_line && !items.empty();
  out += brackets.front();
  for (const auto& item : items) {
    if (&item != &items.front()) out += depth == kCompact || breaks ? "," : ", ";
    if (breaks) out.append(1, '\n').append(size_t{2} * (depth + 1), ' ');
    write_item(item, depth == kCompact ? kCompact : depth + 1);
  }
  if (breaks) out.append(1, '\n').append(size_t{2} * depth, ' ');
  out += brackets.back();
}

void Write(const Json& value, int depth, std::string& out) {
  if (const Json::Object* members = value.object()) {
    WriteItems(*members, "{}", depth, false, out, [&](const auto& member, int inner) {
      WriteString(member.first, out);
      out += inner == kCompact ? ":" : ": ";
      Write(member.second, inner, out);
    });
  } else if (const Json::Array* items = value.array()) {
    const bool scalars = std::ranges::all_of(*items, [](const Json& item) {
      return item.array() == nullptr && item.object() == nullptr;
    });
    WriteItems(*items, "[]", depth, scalars, out,
               [&](const Json& item, int inner) { Write(item, inner, out); });
  } else if (const std::string* text = value.string()) {
    WriteString(*text, out);
  } else if (const std::optional<int64_t> integer = value.integer()) {
    out += std::to_string(*integer);
  } else if (const std::optional<double> real = value.number()) {
    WriteReal(*real, out);
  } else if (const std::optional<bool> truth = value.boolean()) {
    out += *truth ? "true" : "false";
  } else {
    out += "null";
  }
}

}  // namespace

Json::Json() = default;
Json::Json(double value) {
  if (std::isfinite(value)) value_ = value;
}
Json::Json(const char* value) : value_(std::string(value)) {}
Json::Json(std::string_view value) : value_(std::string(value)) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(Array value) : value_(std::move(value)) {}
Json::Json(Object value) : value_(std::move(value)) {}
Json::Json(const Json& other) = default;
Json::Json(Json&& other) noexcept = default;
Json& Json::operator=(const Json& other) = default;
Json& Json::operator=(Json&& other) noexcept = default;
Json::~Json() = default;

absl::StatusOr<Json> Json::Parse(std::string_view text) {
  // The parser would take a NUL for the end of the text.
  if (text.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("not JSON: it holds a NUL byte");
  }
  TreeBuilder builder;
  if (!nlohmann::json::sax_parse(text, &builder))
    return absl::InvalidArgumentError(builder.error());
  return builder.TakeRoot();
}

std::string Json::Compact() const {
  std::string out;
  Write(*this, kCompact, out);
  return out;
}

std::string Json::Pretty() const {
  std::string out;
  Write(*this, 0, out);
  return out;
}

std::optional<bool> Json::boolean() const {
  if (const bool* value = std::get_if<bool>(&value_)) return *value;
  return std::nullopt;
}

std::optional<int64_t> Json::integer() const {
  if (const int64_t* value = std::get_if<int64_t>(&value_)) return *value;
  return std::nullopt;
}

std::optional<double> Json::number() const {
  if (const double* value = std::get_if<double>(&value_)) return *value;
  if (const int64_t* value = std::get_if<int64_t>(&value_)) return static_cast<double>(*value);
  return std::nullopt;
}

const Json& Json::operator[](std::string_view key) const {
  if (const Object* members = object()) {
    for (const auto& [name, value] : *members) {
      if (name == key) return value;
    }
  }
  static const Json kNull;
  return kNull;
}

void Json::Set(std::string_view key, Json value) {
  if (is_null()) value_ = Object();
  CHECK(object() != nullptr) << "Set(" << key << ") on JSON that is not an object";
  auto& members = std::get<Object>(value_);
  const auto found = std::ranges::find(members, key, &Object::value_type::first);
  if (found == members.end()) {
    members.emplace_back(key, std::move(value));
  } else {
    found->second = std::move(value);
  }
}

void Json::Append(Json value) {
  if (is_null()) value_ = Array();
  CHECK(array() != nullptr) << "Append on JSON that is not an array";
  std::get<Array>(value_).push_back(std::move(value));
}

bool Json::operator==(const Json& other) const { return value_ == other.value_; }

}  // namespace ablate
