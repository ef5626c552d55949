#include "tasks/data/formats/json_text.h"

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace ablate {
namespace {

// The code unit of the \uXXXX with which `text` starts, or 0.
uint32_t EscapedUnit(std::string_view text) {
  uint32_t unit = 0;
  return text.size() >= 6 && text.starts_with("\\u") && (text[2] | 0x20) == 'd' &&
                 absl::SimpleHexAtoi(text.substr(2, 4), &unit)
             ? unit
             : 0;
}

// Rewrites a text into standard JSON.
class JsonMender {
 public:
  explicit JsonMender(std::string_view text) : text_(text) {}

  std::string_view Mend() {
    for (size_t at = 0; at < text_.size();) at += MendToken(text_.substr(at));
    if (copied_ == 0) return text_;
    return mended_.append(text_.substr(copied_));
  }

 private:
  static constexpr int kMaxDepth = 60;

  size_t Replace(std::string_view part, std::string_view with) {
    const size_t at = part.data() - text_.data();
    mended_.append(text_.substr(copied_, at - copied_)).append(with);
    copied_ = at + part.size();
    return part.size();
  }

  // Returns the size of the token with which `rest` starts.
  size_t MendToken(std::string_view rest) {
    const char c = rest.front();
    if (c == '"') return MendString(rest.substr(0, JsonStringSize(rest)));
    if (c == '{' || c == '[') {
      if (depth_ == kMaxDepth) return Replace(rest.substr(0, JsonValueSize(rest)), "null");
      ++depth_;
    } else if (c == '}' || c == ']') {
      --depth_;
    } else if (c == '-' || absl::ascii_isalnum(c)) {
      const auto in_word = [](char next) {
        return absl::ascii_isalnum(next) || next == '-' || next == '+' || next == '.';
      };
      return MendWord({rest.begin(), std::ranges::find_if_not(rest, in_word)});
    }
    return 1;
  }

  size_t MendWord(std::string_view word) {
    if (word == "NaN" || word == "Infinity" || word == "-Infinity") return Replace(word, "null");
    if (int64_t number = 0; word.size() > 18 &&
                            word.find_first_not_of("-0123456789") == std::string_view::npos &&
                            !absl::SimpleAtoi(word, &number)) {
      return Replace(word, absl::StrCat("\"", word, "\""));
    }
    return word.size();
  }

  size_t MendString(std::string_view string) {
    for (size_t at = string.find('\\'); at != std::string_view::npos;
         at = string.find('\\', at + 2)) {
      const uint32_t unit = EscapedUnit(string.substr(at));
      if (unit < 0xD800) continue;
      if (unit < 0xDC00 && EscapedUnit(string.substr(at + 6)) >= 0xDC00) {
        at += 6;
      } else {
        Replace(string.substr(at, 6), "\\uFFFD");
      }
    }
    return string.size();
  }

  std::string_view text_;
  std::string mended_;
  size_t copied_ = 0;  // of `text_`
  int depth_ = 0;
};

}  // namespace

size_t JsonStringSize(std::string_view text) {
  for (size_t from = 1, quote = 0; (quote = text.find('"', from)) != std::string_view::npos;
       from = quote + 1) {
    if (text.substr(from, quote - from).find('\n') != std::string_view::npos) break;
    const size_t backslashes = quote - 1 - text.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote + 1;
  }
  return std::string_view::npos;
}

size_t JsonValueSize(std::string_view text) {
  int64_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      const size_t size = JsonStringSize(text.substr(i));
      if (size == std::string_view::npos) return std::min(text.find('\n', i), text.size());
      i += size - 1;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return i + 1;
    }
  }
  return text.size();
}

absl::StatusOr<Json> ParseJsonRecord(std::string_view text) {
  return Json::Parse(JsonMender(text).Mend());
}

}  // namespace ablate
