#include "base/names.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

namespace ablate {
namespace {

constexpr size_t kMaxNamesListed = 32;

// Edits from `a` to `b`, ignoring case; a swap of neighbours is one edit.
size_t EditDistance(std::string_view a_text, std::string_view b_text) {
  const std::string a = absl::AsciiStrToLower(a_text);
  const std::string b = absl::AsciiStrToLower(b_text);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    const std::vector<size_t> two_above = above;
    above = row;
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string UnknownName(std::string_view noun, std::string_view name,
                        std::span<const std::string> valid) {
  std::string message = absl::StrCat("unknown ", noun, " '", name, "'");
  if (valid.empty()) return absl::StrCat(message, "; there are none to choose from");
  const auto distance = [name](const std::string& other) { return EditDistance(name, other); };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  if (distance(nearest) <= std::max<size_t>(1, name.size() / 3))
    return absl::StrCat(message, "; did you mean '", nearest, "'?");
  std::vector<std::string> listed(valid.begin(), valid.end());
  if (listed.size() > kMaxNamesListed) {
    std::erase_if(listed, [name](const std::string& other) {
      return name.size() < 3 || !absl::StrContainsIgnoreCase(other, name);
    });
    if (listed.empty() || listed.size() > kMaxNamesListed) return message;
    return absl::StrCat(message, " (with that in their name: ", absl::StrJoin(listed, ", "), ")");
  }
  return absl::StrCat(message, " (valid: ", absl::StrJoin(listed, ", "), ")");
}

std::string ShellWord(std::string_view word) {
  const bool plain = std::ranges::all_of(
      word, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("+,-./:=@_", c); });
  if (plain) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

}  // namespace ablate
