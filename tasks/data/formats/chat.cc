#include "tasks/data/formats/chat.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace ablate {

bool ChatTurn::IsAssistant() const {
  const std::string lower = absl::AsciiStrToLower(role);
  return lower == "assistant" || lower == "gpt" || lower == "model" || lower == "bot";
}

std::optional<ChatTurn> ReadTurn(const Json& value) {
  const bool share_gpt = value["role"].is_null();
  const std::string* role = value[share_gpt ? "from" : "role"].string();
  const Json& content = value[share_gpt ? "value" : "content"];
  if (role == nullptr) return std::nullopt;
  if (content.string() != nullptr) return ChatTurn{*role, *content.string()};
  // A call of a tool has no content. Other turns may have it in parts, of which some are texts.
  if (content.array() == nullptr) {
    return value["tool_calls"].is_null() ? std::nullopt : std::optional(ChatTurn{*role});
  }
  ChatTurn turn{*role};
  for (const Json& part : *content.array()) {
    if (const std::string* text = part["text"].string()) {
      absl::StrAppend(&turn.content, turn.content.empty() ? "" : "\n", *text);
    }
  }
  return turn;
}

std::optional<std::vector<ChatTurn>> ReadChat(const Json& value) {
  if (value.array() == nullptr || value.array()->empty()) return std::nullopt;
  std::vector<ChatTurn> turns;
  for (const Json& item : *value.array()) {
    std::optional<ChatTurn> turn = ReadTurn(item);
    if (!turn) return std::nullopt;
    turns.push_back(*std::move(turn));
  }
  return turns;
}

}  // namespace ablate
