#include "tasks/metrics/bleu.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "tasks/metrics/ngrams.h"

namespace ablate {
namespace {

constexpr int kOrders = 4;

bool IsDigit(char c) { return absl::ascii_isdigit(c); }
bool IsNoDigit(char c) { return !IsDigit(c); }
bool IsPoint(char c) { return c == '.' || c == ','; }
bool IsDash(char c) { return c == '-'; }

// In each pair of characters that passes both tests, taken from the left without overlap, puts
// spaces around the first or the second.
std::string SetApart(std::string_view text, bool (*first)(char), bool (*second)(char),
                     bool around_first) {
  std::string spaced;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i + 1 == text.size() || !first(text[i]) || !second(text[i + 1])) {
      spaced += text[i];
      continue;
    }
    absl::StrAppend(&spaced, around_first ? " " : "", text.substr(i, 1), " ", text.substr(i + 1, 1),
                    around_first ? "" : " ");
    ++i;
  }
  return spaced;
}

// The tokens of WMT's mteval-v13a.
Words Tokenize(std::string_view original) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kRewrites = {
      {{"<skipped>", ""},
       {"-\n", ""},
       {"&quot;", "\""},
       {"&amp;", "&"},
       {"&lt;", "<"},
       {"&gt;", ">"}}};
  std::string text(absl::StripTrailingAsciiWhitespace(original));
  for (const auto& [from, to] : kRewrites) absl::StrReplaceAll({{from, to}}, &text);
  std::string spaced = " ";
  for (const char c : text) {
    const bool alone = absl::ascii_ispunct(c) && !absl::StrContains(".,-'", c);
    spaced += alone ? std::string{' ', c, ' '} : std::string{c};
  }
  spaced = SetApart(spaced + " ", IsNoDigit, IsPoint, false);
  spaced = SetApart(spaced, IsPoint, IsNoDigit, true);
  return WordsOf(SetApart(spaced, IsDigit, IsDash, false));
}

struct BleuCounts {
  int64_t output_words = 0;
  int64_t reference_words = 0;  // of the reference nearest in length, the shorter in a tie
  std::array<int64_t, kOrders> matched = {};
  std::array<int64_t, kOrders> written = {};

  void Add(const JudgedText& text) {
    const Words output = Tokenize(text.output);
    const int64_t size = std::ssize(output);
    std::vector<Words> references(text.references.size());
    std::ranges::transform(text.references, references.begin(), Tokenize);
    output_words += size;
    reference_words += std::ssize(std::ranges::min(references, {}, [size](const Words& words) {
      return std::pair(std::abs(std::ssize(words) - size), words.size());
    }));
    for (int i = 0; i < kOrders; ++i) {
      NgramCounts most;
      for (const Words& reference : references) {
        for (const auto& [ngram, count] : CountNgrams(reference, i + 1)) {
          most[ngram] = std::max(most[ngram], count);
        }
      }
      matched[i] += CountShared(CountNgrams(output, i + 1), most);
      written[i] += std::max<int64_t>(0, size - i);
    }
  }
};

}  // namespace

double CorpusBleu(std::span<const JudgedText> texts) {
  BleuCounts counts;
  for (const JudgedText& text : texts) counts.Add(text);
  if (counts.matched.front() == 0 || counts.written.back() == 0) return 0;

  double log_score = std::min(0.0, 1 - static_cast<double>(counts.reference_words) /
                                           static_cast<double>(counts.output_words));
  double stand_in = 1;  // for a count of 0; it halves with each use
  for (int i = 0; i < kOrders; ++i) {
    if (counts.matched[i] == 0) stand_in /= 2;
    const double matched = std::max(stand_in, static_cast<double>(counts.matched[i]));
    log_score += std::log(matched / static_cast<double>(counts.written[i])) / kOrders;
  }
  return 100 * std::exp(log_score);
}

}  // namespace ablate
