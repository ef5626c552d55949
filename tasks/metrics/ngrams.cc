#include "tasks/metrics/ngrams.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "base/text/unicode.h"

namespace ablate {

Words WordsOf(std::string_view text) {
  const std::vector<std::string_view> words = SplitAtSpaces(text);
  return {words.begin(), words.end()};
}

NgramCounts CountNgrams(const Words& words, int64_t order) {
  NgramCounts counts;
  for (int64_t i = 0; i + order <= std::ssize(words); ++i) {
    ++counts[absl::StrJoin(words.begin() + i, words.begin() + i + order, " ")];
  }
  return counts;
}

int64_t CountShared(const NgramCounts& a, const NgramCounts& b) {
  int64_t shared = 0;
  for (const auto& [ngram, count] : a) {
    if (const auto found = b.find(ngram); found != b.end())
      shared += std::min(count, found->second);
  }
  return shared;
}

}  // namespace ablate
