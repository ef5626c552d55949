#ifndef BASE_REGEX_REGEX_H_
#define BASE_REGEX_REGEX_H_

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace ablate {

// ICU's regular expressions, on UTF-8. One object serves one thread.
class Regex {
 public:
  // The whole match, then each group, as views into the text. A group that took no part is null.
  using Match = std::vector<std::string_view>;

  explicit Regex(std::string_view pattern);  // of our own, which must be sound
  static absl::StatusOr<Regex> Compile(std::string_view pattern);

  // The first match that starts at `from` or later. The text before it is still in view.
  std::optional<Match> Find(std::string_view text, size_t from = 0) const;
  std::vector<Match> FindAll(std::string_view text) const;
  bool IsIn(std::string_view text) const { return Find(text).has_value(); }

  // Whether a search has been given up, after about two seconds.
  bool gave_up() const;

 private:
  struct Matcher;
  explicit Regex(std::shared_ptr<Matcher> matcher);

  std::shared_ptr<Matcher> matcher_;
};

}  // namespace ablate

#endif  // BASE_REGEX_REGEX_H_
