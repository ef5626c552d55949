#include "harness/project/mentions.h"

#include <algorithm>
#include <fstream>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/files.h"
#include "base/regex/regex.h"

namespace ablate {
namespace {

constexpr uintmax_t kMaxBytes = 16 << 20;
constexpr size_t kMaxName = 4096;

struct NotInPaths {
  static bool Is(char c) {
    return !absl::ascii_isalnum(c) && static_cast<unsigned char>(c) < 128 &&
           !absl::StrContains("_-./", c);
  }
  std::string_view Find(std::string_view text, size_t from) const {
    const auto* found = std::find_if(text.begin() + from, text.end(), Is);
    return text.substr(found - text.begin(), 1);
  }
};

void AddWords(std::string_view text, bool as_modules, Mentions& mentions) {
  for (const std::string_view path : absl::StrSplit(text, NotInPaths(), absl::SkipEmpty())) {
    if (path.size() > kMaxName) continue;
    if (absl::StrContains(path, '/') || path == "..") mentions.paths.emplace(path);
    for (const std::string_view name : absl::StrSplit(path, '/', absl::SkipEmpty())) {
      mentions.names.emplace(name);
      if (!as_modules) continue;
      for (const std::string_view part : absl::StrSplit(name, '.', absl::SkipEmpty()))
        mentions.modules.emplace(part);
    }
  }
}

// A statement of Python, which may span lines.
struct Statement {
  std::string bare;  // with "" for each string
  std::string whole;
  std::vector<std::string_view> strings;
};

// Takes the next from `text`, without its comments.
Statement TakeStatement(std::string_view& text) {
  Statement statement;
  for (int depth = 0; !text.empty();) {
    const char c = text.front();
    size_t length = 1;
    if (c == '#') {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
      continue;
    }
    if (c == '"' || c == '\'') {
      const std::string quote(text.starts_with(std::string(3, c)) ? 3 : 1, c);
      for (length = quote.size(); length < text.size() && !text.substr(length).starts_with(quote) &&
                                  (quote.size() == 3 || text[length] != '\n');)
        length += text[length] == '\\' ? 2 : 1;
      statement.strings.push_back(text.substr(quote.size(), length - quote.size()));
      length += quote.size();
      statement.bare += "\"\"";
    } else {
      length += c == '\\' ? 1 : 0;
      depth += absl::StrContains("([{", c) ? 1 : absl::StrContains(")]}", c) ? -1 : 0;
      statement.bare += c;
    }
    statement.whole += text.substr(0, length);
    text.remove_prefix(std::min(length, text.size()));
    if (c == '\n' && depth <= 0) break;
  }
  return statement;
}

void ReadPython(std::string_view text, Mentions& mentions) {
  static const Regex kImport(R"(\b(?:from\s+[\w.]+\s*)?\bimport\b[^;]*)");
  static const Regex kAnyModule(
      R"(import_module|__import__|\brunpy\b|spec_from_file_location|SourceFileLoader|\bpkgutil\b|\blocate\(|['"}*]\.py['"])");
  static const Regex kWrites(
      R"re(open\(.*['"][wax][bt+]?['"]|(?i:dump|save|write)\w*\(|\.to_\w+\()re");
  static const Regex kStarts(R"(['"\s]-m['"\s])");
  while (!text.empty()) {
    const Statement statement = TakeStatement(text);
    if (absl::StripAsciiWhitespace(statement.bare) == "\"\"") continue;  // a docstring
    mentions.code += statement.whole;
    mentions.imports_anything |= kAnyModule.IsIn(statement.whole);
    for (const Regex::Match& import : kImport.FindAll(statement.bare))
      AddWords(import[0], true, mentions);
    if (statement.strings.empty() || kWrites.IsIn(statement.whole)) continue;
    for (const std::string_view string : statement.strings) {
      if (string.size() < kMaxName) mentions.names.emplace(string);  // perhaps with spaces
      AddWords(string, kStarts.IsIn(statement.whole) || absl::StrContains(statement.bare, "exec("),
               mentions);
    }
  }
}

void ReadOther(std::string_view text, Mentions& mentions) {
  static const Regex kIgnored(
      R"((?m)(?:^|\s)(?:#(?!\s*include)|// ).*|(?<![-=<\w])[12&]?>>?\s*[^\s;|&]+|\btee\s+(?:-a\s+)?\S+)");
  size_t done = 0;
  for (const Regex::Match& ignored : kIgnored.FindAll(text)) {
    const size_t start = ignored[0].data() - text.data();
    AddWords(text.substr(done, start - done), true, mentions);
    mentions.code += text.substr(done, start - done);
    done = start + ignored[0].size();
  }
  AddWords(text.substr(done), true, mentions);
  mentions.code += text.substr(done);
}

}  // namespace

Mentions MentionsOf(const std::filesystem::path& file) {
  Mentions mentions;
  std::error_code error;
  const std::string text =
      std::filesystem::file_size(file, error) <= kMaxBytes ? ReadFile(file).value_or("") : "";
  const std::string_view first_line = std::string_view(text).substr(0, text.find('\n'));
  if (absl::StrContains(text, '\0')) return mentions;
  if (file.extension() == ".py" ||
      (first_line.starts_with("#!") && absl::StrContains(first_line, "python"))) {
    ReadPython(text, mentions);
  } else {
    ReadOther(text, mentions);
  }
  return mentions;
}

Mentions MentionsOfWord(std::string_view word) {
  Mentions mentions;
  ReadOther(word, mentions);
  for (const std::string_view whole : {word, word.substr(word.find('=') + 1)}) {
    if (whole.size() < kMaxName) mentions.paths.emplace(whole);
  }
  return mentions;
}

}  // namespace ablate
