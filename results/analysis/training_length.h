#ifndef RESULTS_ANALYSIS_TRAINING_LENGTH_H_
#define RESULTS_ANALYSIS_TRAINING_LENGTH_H_

#include "results/analysis/report.h"

namespace ablate {

// Notes where the length of training may decide a verdict: text that is seen more than once, far
// too little of it, and a gap to the baseline that is still closing. The rows must be judged.
void NoteTrainingLength(const ReportRow& baseline, ReportTable& table);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_TRAINING_LENGTH_H_
