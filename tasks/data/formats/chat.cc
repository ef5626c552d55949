#include "tasks/data/formats/chat.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

constexpr std::array kRoleKeys = {"role", "from", "speaker", "sender", "author"};
constexpr std::array kContentKeys = {"content", "value", "text", "parts", "message"};

bool NamesMedium(std::string_view name) {
  return std::ranges::any_of(std::array{"image", "audio", "video", "file", "inline"},
                             [name](const char* word) {
                               return absl::StartsWith(name, word) || absl::EndsWith(name, word);
                             });
}

// Parquet gives each object all the keys that any has.
Json WithoutNulls(const Json& value) {
  if (value.array() != nullptr) {
    Json::Array items;
    for (const Json& item : *value.array()) items.push_back(WithoutNulls(item));
    return items;
  }
  if (value.object() == nullptr) return value;
  Json::Object members;
  for (const auto& [key, member] : *value.object()) {
    if (!member.is_null()) members.emplace_back(key, WithoutNulls(member));
  }
  std::ranges::stable_sort(members, {}, &Json::Object::value_type::first);
  return members;
}

void AddLine(std::string_view line, std::string& text) {
  absl::StrAppend(&text, text.empty() ? "" : "\n", line);
}

void AddContent(const Json& content, std::string& text);

void AddPart(const Json& part, std::string& text) {
  if (const std::string* type = part["type"].string(); type != nullptr && NamesMedium(*type))
    return;
  bool has_content = false;
  for (const char* key : kContentKeys) {
    has_content |= !part[key].is_null();
    AddContent(part[key], text);
  }
  if (has_content) return;
  Json::Object rest = *WithoutNulls(part).object();
  std::erase_if(rest, [](const auto& member) {
    return member.first == "type" || member.first == "signature" || NamesMedium(member.first);
  });
  if (rest.size() == 1) return AddContent(rest[0].second, text);
  if (!rest.empty()) AddLine(Json(rest).Compact(), text);
}

void AddContent(const Json& content, std::string& text) {
  if (content.object() != nullptr) {
    AddPart(content, text);
  } else if (content.array() != nullptr) {
    for (const Json& part : *content.array()) AddContent(part, text);
  } else if (!content.is_null()) {
    AddLine(content.string() != nullptr ? *content.string() : content.Compact(), text);
  }
}

const std::string* RoleOf(const Json& turn) {
  for (const char* key : kRoleKeys) {
    if (const std::string* role = turn[key].string()) return role;
    if (const std::string* role = turn[key]["role"].string()) return role;
  }
  return nullptr;
}

}  // namespace

bool IsRawBytes(const Json& value) {
  return value.object() != nullptr && value.object()->size() == 1 &&
         value.object()->front().first == "<bytes>";
}

bool ChatTurn::IsAssistant() const {
  return std::ranges::any_of(
      std::array{"assistant", "gpt", "chatgpt", "model", "bot", "chatbot", "ai"},
      [this](const char* name) {
        return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(role), name);
      });
}

std::optional<ChatTurn> ReadTurn(const Json& value, bool old_rules) {
  const std::string* role = RoleOf(value);
  if (role == nullptr) return std::nullopt;
  ChatTurn turn{*role};
  bool is_turn = false;
  for (const auto& [key, member] : *value.object()) {
    if (std::ranges::count(kContentKeys, key) == 0) continue;
    if (IsRawBytes(member)) return std::nullopt;
    is_turn = true;
    if (!turn.content.empty()) continue;  // some exports give the content twice
    if (old_rules && member.array() != nullptr) {
      for (const Json& part : *member.array()) AddContent(part["text"], turn.content);
    } else {
      AddContent(member, turn.content);
    }
  }
  for (const char* key : {"tool_calls", "function_call"}) {
    const Json& calls = value[key];
    is_turn |= !calls.is_null();
    if (!old_rules && !calls.is_null() && calls != Json(Json::Array()))
      AddLine(WithoutNulls(calls).Compact(), turn.content);
  }
  return is_turn ? std::optional(std::move(turn)) : std::nullopt;
}

std::optional<std::vector<ChatTurn>> ReadChat(const Json& value, bool old_rules) {
  if (value.array() == nullptr) return std::nullopt;
  std::vector<ChatTurn> turns;
  for (const Json& item : *value.array()) {
    if (item.is_null()) continue;
    std::optional<ChatTurn> turn = ReadTurn(item, old_rules);
    if (!turn) return std::nullopt;
    turns.push_back(*std::move(turn));
  }
  return turns.empty() ? std::nullopt : std::optional(std::move(turns));
}

}  // namespace ablate
