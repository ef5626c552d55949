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

// From {"role", "content"}, ShareGPT's {"from", "value"} and the like. Absent if it is none of
// them. Content may come in parts. Pictures and sounds are left out, and calls of tools become
// JSON. By `old_rules`, only a part's `text` is read.
std::optional<ChatTurn> ReadTurn(const Json& value, bool old_rules);

// From a list of those. Absent if it is anything else.
std::optional<std::vector<ChatTurn>> ReadChat(const Json& value, bool old_rules);

// Whether it stands for bytes in a Parquet file that are no text.
bool IsRawBytes(const Json& value);

}  // namespace ablate

#endif  // TASKS_DATA_FORMATS_CHAT_H_
