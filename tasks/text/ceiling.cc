#include "tasks/text/ceiling.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_format.h"

namespace ablate {
namespace {

// As shares of a perfect score.
constexpr double kNotedCeiling = 0.95;
constexpr double kWithheldCeiling = 0.25;
constexpr double kRefusedCeiling = 0.05;

constexpr size_t kMinTextsToRefuse = 10;  // fewer may score nothing by chance

}  // namespace

std::optional<LowCeiling> FindLowCeiling(std::span<const JudgedText> texts, std::string_view metric,
                                         Script script, const Tokenizer& tokenizer,
                                         int64_t target_length) {
  const auto score_of = [&](std::span<const JudgedText> judged) {
    return TextMetric(metric, judged, script);
  };
  std::vector<JudgedText> written = {texts.begin(), texts.end()};
  std::vector<JudgedText> spelt = written;
  std::vector<JudgedText> cut = written;
  for (size_t i = 0; i < written.size(); ++i) {
    double best = -1;
    for (const std::string& reference : written[i].references) {
      const Tokens tokens = tokenizer.Encode(reference);
      const auto kept = std::span(tokens).first(std::min(std::ssize(tokens), target_length));
      const JudgedText one{tokenizer.Decode(kept), {reference}};
      const double score = score_of({&one, 1});
      if (score <= best) continue;
      best = score;
      written[i].output = reference;
      spelt[i].output = tokenizer.Decode(tokens);
      cut[i].output = one.output;
    }
  }
  const double perfect = metric == "bleu" ? 100 : 1;
  const double ceiling = score_of(cut);
  if (ceiling >= kNotedCeiling * perfect) return std::nullopt;
  // The cause is the stage that loses the largest share.
  const double as_written = score_of(written);
  const double as_spelt = score_of(spelt);
  const double by_metric = as_written / perfect;
  const double by_tokenizer = as_spelt / std::max(as_written, 1e-9);
  const double by_length = ceiling / std::max(as_spelt, 1e-9);
  std::string_view option = "target_length";
  std::string_view cause = "they are cut; raise `target_length`";
  if (by_metric < kRefusedCeiling || by_metric <= std::min(by_tokenizer, by_length)) {
    option = "metric";
    cause = "they have too few words for it; choose another `metric`, such as exact_match";
  } else if (by_tokenizer <= by_length) {
    option = "tokenizer";
    cause =
        "the vocabulary lacks their words; raise `vocabulary`, or use `tokenizer: sentencepiece` "
        "or `bytes`";
  }
  return LowCeiling{
      option,
      absl::StrFormat(
          "a model that knew the test references would score only %.3g of %g in %s, because %s",
          ceiling, perfect, metric, cause),
      ceiling < kWithheldCeiling * perfect ? Severity::kWithhold : Severity::kInform,
      ceiling < kRefusedCeiling * perfect && texts.size() >= kMinTextsToRefuse};
}

}  // namespace ablate
