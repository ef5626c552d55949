#ifndef TASKS_METRICS_TEXT_METRICS_H_
#define TASKS_METRICS_TEXT_METRICS_H_

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tasks/metrics/script.h"

namespace ablate {

struct JudgedText {
  std::string output;
  std::vector<std::string> references;  // one or more
};

// Every metric of generated text, by name.
//   bleu: corpus BLEU from 0 to 100, as sacreBLEU's default (13a tokens, case kept, exp smoothing).
// The rest are means, from 0 to 1, of each output's score against its best reference.
//   exact_match: equal but for white space.
//   rouge1, rouge2, rougeL: F-measures, as rouge-score without stemming.
//   token_f1: as SQuAD, which ignores case, punctuation and articles.
std::map<std::string, double> TextMetrics(std::span<const JudgedText> texts, Script script = {});

// One of them.
double TextMetric(std::string_view name, std::span<const JudgedText> texts, Script script = {});

}  // namespace ablate

#endif  // TASKS_METRICS_TEXT_METRICS_H_
