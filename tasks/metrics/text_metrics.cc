#include "tasks/metrics/text_metrics.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/log/check.h"
#include "absl/strings/ascii.h"
#include "base/text/unicode.h"
#include "tasks/metrics/bleu.h"
#include "tasks/metrics/ngrams.h"

namespace ablate {
namespace {

Words RougeWords(std::string_view text) {
  std::string lower = LowerCase(text);
  std::ranges::replace_if(lower, [](char c) { return !absl::ascii_isalnum(c); }, ' ');
  return WordsOf(lower);
}

Words RougeWordsOfAnyScript(std::string_view text) {
  const std::string lower = LowerCase(text);
  std::string spaced;
  for (std::string_view rest = lower; !rest.empty();) {
    const bool kept =
        FirstLetter(rest) != Letter::kNone || (StartsWithWordCharacter(rest) && rest[0] != '_');
    const size_t size = CharacterBoundary(rest, 1);
    spaced += kept ? rest.substr(0, size) : " ";
    rest.remove_prefix(size);
  }
  return WordsOf(spaced);
}

Words SquadWords(std::string_view text) {
  std::string lower = LowerCase(text);
  std::erase_if(lower, absl::ascii_ispunct);
  Words words = WordsOf(lower);
  std::erase_if(words,
                [](const auto& word) { return word == "a" || word == "an" || word == "the"; });
  return words;
}

double FMeasure(int64_t shared, int64_t items_of_both) {
  return shared == 0 ? 0 : 2 * static_cast<double>(shared) / static_cast<double>(items_of_both);
}

template <int kOrder>
double NgramF(const Words& a, const Words& b) {
  return FMeasure(CountShared(CountNgrams(a, kOrder), CountNgrams(b, kOrder)),
                  std::ssize(a) + std::ssize(b) - int64_t{2} * (kOrder - 1));
}

// By the longest common subsequence.
double SubsequenceF(const Words& a, const Words& b) {
  std::vector<int64_t> longest(b.size() + 1);  // of a's words so far and b's first j
  for (const std::string& word : a) {
    int64_t diagonal = 0;
    for (size_t j = 1; j <= b.size(); ++j) {
      const int64_t here = word == b[j - 1] ? diagonal + 1 : std::max(longest[j], longest[j - 1]);
      diagonal = std::exchange(longest[j], here);
    }
  }
  return FMeasure(longest.back(), std::ssize(a) + std::ssize(b));
}

double Equality(const Words& a, const Words& b) { return a == b ? 1 : 0; }

double SquadF(const Words& a, const Words& b) { return a == b ? 1 : NgramF<1>(a, b); }

struct PairMetric {
  std::string_view name;
  Words (*tokenize)(std::string_view);
  double (*score)(const Words&, const Words&);
};

constexpr std::array<PairMetric, 5> kPairMetrics = {{{"exact_match", WordsOf, Equality},
                                                     {"rouge1", RougeWords, NgramF<1>},
                                                     {"rouge2", RougeWords, NgramF<2>},
                                                     {"rougeL", RougeWords, SubsequenceF},
                                                     {"token_f1", SquadWords, SquadF}}};

double MeanOfBest(std::span<const JudgedText> texts, const PairMetric& metric) {
  double sum = 0;
  for (const JudgedText& text : texts) {
    const Words output = metric.tokenize(text.output);
    double best = 0;
    for (const std::string& reference : text.references) {
      best = std::max(best, metric.score(output, metric.tokenize(reference)));
    }
    sum += best;
  }
  return sum / static_cast<double>(texts.size());
}

}  // namespace

double TextMetric(std::string_view name, std::span<const JudgedText> texts, Script script) {
  std::vector<JudgedText> spaced;
  if (script.unspaced && name != "exact_match") {
    spaced.assign(texts.begin(), texts.end());
    for (JudgedText& text : spaced) {
      text.output = script.SpaceOut(text.output);
      for (std::string& reference : text.references) reference = script.SpaceOut(reference);
    }
    texts = spaced;
  }
  if (name == "bleu") return CorpusBleu(texts);
  const auto* found = std::ranges::find(kPairMetrics, name, &PairMetric::name);
  CHECK(found != kPairMetrics.end()) << name;
  PairMetric metric = *found;
  if (script.beyond_ascii && metric.tokenize == RougeWords) metric.tokenize = RougeWordsOfAnyScript;
  return MeanOfBest(texts, metric);
}

std::map<std::string, double> TextMetrics(std::span<const JudgedText> texts, Script script) {
  std::map<std::string, double> metrics = {{"bleu", TextMetric("bleu", texts, script)}};
  for (const PairMetric& metric : kPairMetrics) {
    metrics.emplace(metric.name, TextMetric(metric.name, texts, script));
  }
  return metrics;
}

}  // namespace ablate
