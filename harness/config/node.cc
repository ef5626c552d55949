#include "harness/config/node.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/json.h"
#include "base/names.h"

namespace ablate {
namespace {

// Beyond this a double skips whole numbers.
constexpr double kMaxExactInteger = 0x1p53;

absl::Status Expected(const Node& node, std::string_view wanted) {
  const std::string found = node.IsNull()   ? "nothing"
                            : node.IsList() ? "a list"
                            : node.IsMap()  ? "a mapping"
                                            : absl::StrCat("'", node.text, "'");
  const std::string subject = node.key.empty() ? "expected" : absl::StrCat(node.key, " must be");
  return node.Error(absl::StrCat(subject, " ", wanted, ", but found ", found));
}

std::string WithoutDigitSeparators(std::string_view text) {
  std::string digits;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool separator = text[i] == '_' && i > 0 && i + 1 < text.size() &&
                           absl::ascii_isdigit(text[i - 1]) && absl::ascii_isdigit(text[i + 1]);
    if (!separator) digits += text[i];
  }
  return digits;
}

std::optional<double> ParseDecimal(std::string_view text) {
  double value = 0;
  if (text.find_first_of("xX") != std::string_view::npos ||
      !absl::SimpleAtod(WithoutDigitSeparators(text), &value) || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

// YAML changes the white space of a scalar and drops its quotes, so the rest is matched in order.
size_t PlaceInSource(const Node& scalar, size_t offset) {
  const std::string_view source = *scalar.source;
  size_t next = std::min(scalar.source_offset, source.size());
  const auto skip_to = [&](std::string_view any) {
    next = std::min(source.find_first_of(any, next), source.size());
  };
  while (source.substr(next).starts_with('&') || source.substr(next).starts_with('!')) {
    skip_to(" \n");  // an anchor or a tag
    next = std::min(source.find_first_not_of(" \n", next), source.size());
  }
  if (source.substr(next).starts_with('|') || source.substr(next).starts_with('>')) skip_to("\n");
  for (size_t i = 0; i <= offset && i < scalar.text.size(); ++i) {
    if (absl::ascii_isspace(scalar.text[i])) continue;
    const size_t found = source.find(scalar.text[i], next);
    if (found == std::string_view::npos) break;
    if (i == offset) return found;
    next = found + 1;
  }
  return next;
}

constexpr size_t kMaxBytesShown = 100;  // on each side of a caret

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

int64_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, StartsCharacter);
}

std::string_view FirstCharacters(std::string_view text) {
  size_t end = kMaxBytesShown;
  while (end < text.size() && !StartsCharacter(text[end])) ++end;
  return text.substr(0, end);
}

std::string_view LastCharacters(std::string_view text) {
  size_t start = text.size() - std::min(text.size(), kMaxBytesShown);
  while (start > 0 && !StartsCharacter(text[start])) --start;
  return text.substr(start);
}

Node Literal(std::string text) {
  return {.kind = Node::Kind::kScalar, .text = std::move(text), .literal = true};
}

}  // namespace

Node Node::Text(std::string_view text) {
  return {.kind = Kind::kScalar, .text = std::string(text)};
}

Node Node::Bool(bool value) { return Literal(value ? "true" : "false"); }

Node Node::Int(int64_t value) { return Literal(absl::StrCat(value)); }

Node Node::Real(double value) {
  std::array<char, 32> digits;
  return Literal({digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
}

Node Node::List(std::vector<Node> items) {
  return {.kind = Kind::kList, .children = std::move(items)};
}

Node Node::Map() { return {.kind = Kind::kMap}; }

Node& Node::Set(std::string_view name, Node value) {
  kind = Kind::kMap;
  value.key = name;
  const auto found = std::ranges::find(children, name, &Node::key);
  if (found == children.end()) return children.emplace_back(std::move(value));
  return *found = std::move(value);
}

std::span<const Node> Node::Items() const {
  if (IsList() || IsNull()) return children;
  return {this, 1};
}

const Node* Node::Find(std::string_view name) const {
  if (!IsMap()) return nullptr;
  const auto found = std::ranges::find(children, name, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

absl::Status Node::Error(std::string_view cause) const {
  if (file.empty()) return absl::InvalidArgumentError(cause);
  if (line == 0) return absl::InvalidArgumentError(absl::StrCat(file, ": ", cause));
  return absl::InvalidArgumentError(absl::StrCat(file, ":", line, ": ", cause));
}

absl::Status Node::ErrorAt(size_t offset, std::string_view cause) const {
  if (source == nullptr) return Error(cause);
  const std::string_view all = *source;
  const size_t at = PlaceInSource(*this, offset);
  const size_t start = at == 0 ? 0 : all.rfind('\n', at - 1) + 1;
  const std::string_view before = all.substr(start, at - start);
  const std::string_view after = all.substr(at, all.find('\n', at) - at);
  const int64_t row = std::ranges::count(all.substr(0, at), '\n') + 1;
  const std::string place =
      line == 0 ? file : absl::StrCat(file, ":", row, ":", CountCharacters(before) + 1);
  const std::string_view shown = absl::StripLeadingAsciiWhitespace(LastCharacters(before));
  return absl::InvalidArgumentError(absl::StrCat(place, ": ", cause, "\n    ", shown,
                                                 FirstCharacters(after), "\n    ",
                                                 std::string(CountCharacters(shown), ' '), "^"));
}

absl::Status Node::CheckKeys(std::span<const std::string> valid, std::string_view noun) const {
  if (!IsMap() && !IsNull()) return Expected(*this, "a mapping of keys to values");
  for (const Node& child : children) {
    if (std::ranges::find(valid, child.key) == valid.end()) {
      return child.Error(UnknownName(noun, child.key, valid));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> Node::AsBool() const {
  const std::string word = absl::AsciiStrToLower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return Expected(*this, "true or false");
}

absl::StatusOr<int64_t> Node::AsInt() const {
  if (int64_t value = 0; absl::SimpleAtoi(WithoutDigitSeparators(text), &value)) return value;
  const std::optional<double> value = ParseDecimal(text);
  if (!value || *value != std::floor(*value)) return Expected(*this, "a whole number");
  if (std::abs(*value) > kMaxExactInteger) return Expected(*this, "a smaller number");
  return static_cast<int64_t>(*value);
}

absl::StatusOr<double> Node::AsReal() const {
  const std::string_view whole = text;
  const size_t slash = whole.find('/');
  const std::optional<double> above = ParseDecimal(whole.substr(0, slash));
  const std::optional<double> below =
      slash == std::string_view::npos ? 1 : ParseDecimal(whole.substr(slash + 1));
  if (!above || !below || *below == 0 || !std::isfinite(*above / *below)) {
    return Expected(*this, "a finite number");
  }
  return *above / *below;
}

absl::StatusOr<std::string> Node::AsText() const {
  if (!IsScalar()) return Expected(*this, "text");
  return text;
}

Json ToJson(const Node& node) {
  if (node.IsNull()) return {};
  if (node.literal) return *Json::Parse(node.text);
  if (node.IsScalar()) return node.text;
  Json json = node.IsMap() ? Json(Json::Object()) : Json(Json::Array());
  for (const Node& child : node.children) {
    node.IsMap() ? json.Set(child.key, ToJson(child)) : json.Append(ToJson(child));
  }
  return json;
}

}  // namespace ablate
