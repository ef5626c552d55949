#ifndef TASKS_DATA_FORMATS_CHAT_H_
#define TASKS_DATA_FORMATS_CHAT_H_

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

namespace ablate {

struct ChatTurn {
  std::string role;
  std::string content;

  bool IsAssistant() const;
};

// From {"role", "content"}, or ShareGPT's {"from", "value"}. Absent if it is neither.
std::optional<ChatTurn> ReadTurn(const Json& value);

// From a list of those. Absent if it is anything else.
std::optional<std::vector<ChatTurn>> ReadChat(const Json& value);

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_CHAT_H_
