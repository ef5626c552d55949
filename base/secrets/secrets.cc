#include "base/secrets/secrets.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/regex/regex.h"

namespace ablate {

bool IsSecret(std::string_view name, std::string_view value) {
  static const Regex kSurely(
      R"((?i)pass(word|wd|phrase)|secret|credential|(api|access|auth|private|license|wandb|hf|hub|github|gh)[-_.]?(key|token)(?!s|iz))");
  static const Regex kPerhaps(
      R"((?i)(^|[-_.])(key|token|auth|authorization|pass|pwd|pat|cookie|dsn)$)");
  static const Regex kHarmless(
      R"((?i)^([/~.$<{-].*|true|false|none|null|yes|no|on|off|bearer|basic|[\d.]{0,5}|.{0,3})$)");
  static const Regex kPlainWord(R"(^([a-z]+([-_./][a-z]+)*|.{0,5}|.*\.(json|ya?ml|pem|txt))$)");
  static const Regex kOfData(
      R"((?i)(eos|bos|pad|unk|mask|sep|cls|start|end|stop|text|label|metric|sort|cache)[-_.]?(key|token)$)");
  if (kHarmless.IsIn(value)) return false;
  if (kSurely.IsIn(name)) return true;
  const bool is_variable = std::ranges::none_of(name, absl::ascii_islower);
  return kPerhaps.IsIn(name) && !kOfData.IsIn(name) &&
         (!kPlainWord.IsIn(value) ||
          ((is_variable || absl::EndsWithIgnoreCase(name, "token")) && value.size() > 7));
}

Secrets::Secrets(std::span<const std::string> command) {
  for (size_t i = 0; i < command.size(); ++i) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(command[i], absl::MaxSplits('=', 1));
    if (!absl::StrContains(parts.first, ' ') && IsSecret(parts.first, parts.second))
      Add(parts.second);
    if (i > 0 && command[i - 1].starts_with('-') &&
        command[i - 1].find_first_of("= ") == std::string::npos &&
        IsSecret(command[i - 1], command[i]))
      Add(command[i]);
    AddFrom(command[i]);
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::pair<std::string_view, std::string_view> parts =
        absl::StrSplit(*entry, absl::MaxSplits('=', 1));
    if (IsSecret(parts.first, parts.second)) Add(parts.second);
    AddFrom(parts.second);
  }
}

// Output is read a line at a time, and a stored command is quoted or escaped.
void Secrets::Add(std::string_view value) {
  for (const std::string_view line : absl::StrSplit(value, '\n')) {
    if (line.size() < 4) continue;
    for (const std::string& form :
         {std::string(line), absl::CEscape(line), absl::StrReplaceAll(line, {{"'", R"('\'')"}})})
      replacements_[form] = "***";
  }
}

// `text` may be a shell's script, a URL or JSON.
void Secrets::AddFrom(std::string_view text) {
  static const Regex kNamed(
      R"re((?<![\w.-])(?:(--[\w.-]++) +|([\w.-]++)['"]?\s*[=:]\s*)(?=(?:'([^']+)'|"([^"]+)"|([^\s'"&;,}]+))))re");
  static const Regex kShaped(
      R"re(://[^/\s:@]*:([^/\s@]+)@|https?://([\w-]{16,})@|(?:(?i:bearer)|Basic) +([^\s'"]{8,})|\b((?:hf_|sk-|gh[pousr]_|github_pat_|glpat-|xox[bp]-|AKIA)(?=[\w-]*[A-Z])[\w-]{16,}))re");
  const auto first_of = [](std::span<const std::string_view> groups) {
    return *std::ranges::find_if(groups, [](std::string_view group) { return !group.empty(); });
  };
  for (const Regex::Match& match : kNamed.FindAll(text)) {
    const std::string_view value = first_of(std::span(match).subspan(3));
    if (IsSecret(first_of(std::span(match).subspan(1)), value)) Add(value);
  }
  for (const Regex::Match& match : kShaped.FindAll(text))
    Add(first_of(std::span(match).subspan(1)));
}

std::string Secrets::Hide(std::string_view text) const {
  return absl::StrReplaceAll(text, replacements_);
}

}  // namespace ablate
