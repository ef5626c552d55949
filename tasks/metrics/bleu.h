#ifndef TASKS_METRICS_BLEU_H_
#define TASKS_METRICS_BLEU_H_

#include <span>

#include "tasks/metrics/text_metrics.h"

namespace ablate {

// Papineni et al. (2002), from 0 to 100, with sacreBLEU's default settings.
double CorpusBleu(std::span<const JudgedText> texts);

}  // namespace ablate

#endif  // TASKS_METRICS_BLEU_H_
