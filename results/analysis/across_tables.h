#ifndef RESULTS_ANALYSIS_ACROSS_TABLES_H_
#define RESULTS_ANALYSIS_ACROSS_TABLES_H_

#include <string_view>

#include "results/analysis/report.h"

namespace ablate {

// Fills in the summary, the correlations and the size trends from the analysed tables.
void AnalyseAcrossTables(Report& report);

// Marks the promising rows that no confirmation covers yet, and words the command for them.
void SuggestConfirmation(std::string_view folder, Report& report);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_ACROSS_TABLES_H_
