#include "base/regex/regex.h"

#include <unicode/regex.h>
#include <unicode/utext.h>

#include <string>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"

namespace ablate {

struct Regex::Matcher {
  static constexpr int32_t kTimeLimit = 2000;  // in ICU's steps of roughly a millisecond

  explicit Matcher(std::string_view pattern)
      : engine(icu::UnicodeString::fromUTF8(pattern), 0, error) {
    engine.setTimeLimit(kTimeLimit, error);
  }

  void Reset(std::string_view text) {
    UErrorCode ignored = U_ZERO_ERROR;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
    input.adoptInstead(utext_openUTF8(input.orphan(), text.data(), std::ssize(text), &ignored));
    engine.reset(input.getAlias());
  }

  std::optional<Match> Groups(std::string_view text, bool found) {
    if (!found || U_FAILURE(error) != 0) return std::nullopt;
    Match match(engine.groupCount() + 1);
    for (int32_t group = 0; group < std::ssize(match); ++group) {
      const int64_t start = engine.start64(group, error);
      if (start >= 0) match[group] = text.substr(start, engine.end64(group, error) - start);
    }
    return match;
  }

  UErrorCode error = U_ZERO_ERROR;
  icu::LocalUTextPointer input;
  icu::RegexMatcher engine;
};

Regex::Regex(std::shared_ptr<Matcher> matcher) : matcher_(std::move(matcher)) {}

Regex::Regex(std::string_view pattern) : matcher_(std::make_shared<Matcher>(pattern)) {
  CHECK(!gave_up()) << pattern;
}

absl::StatusOr<Regex> Regex::Compile(std::string_view pattern) {
  Regex regex(std::make_shared<Matcher>(pattern));
  if (!regex.gave_up()) return regex;
  return absl::InvalidArgumentError(absl::AsciiStrToLower(absl::StrReplaceAll(
      u_errorName(regex.matcher_->error),
      {{"U_REGEX_", ""}, {"RULE_SYNTAX", "bad syntax"}, {"_PAREN", " parenthesis"}, {"_", " "}})));
}

std::optional<Regex::Match> Regex::Find(std::string_view text, size_t from) const {
  matcher_->Reset(text);
  return matcher_->Groups(text,
                          matcher_->engine.find(static_cast<int64_t>(from), matcher_->error) != 0);
}

std::vector<Regex::Match> Regex::FindAll(std::string_view text) const {
  std::vector<Match> all;
  matcher_->Reset(text);
  while (std::optional<Match> match =
             matcher_->Groups(text, matcher_->engine.find(matcher_->error) != 0))
    all.push_back(*std::move(match));
  return all;
}

bool Regex::gave_up() const { return U_FAILURE(matcher_->error) != 0; }

}  // namespace ablate
