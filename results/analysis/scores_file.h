#ifndef RESULTS_ANALYSIS_SCORES_FILE_H_
#define RESULTS_ANALYSIS_SCORES_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "results/analysis/report.h"

namespace ablate {

// The report on a table of scores from anywhere, with the columns variant, seed, value and perhaps
// task. `task` gives what the file cannot say, such as the direction; its name is for a file
// without that column. Errors are InvalidArgument, with the file and the line.
absl::StatusOr<Report> LoadScoresFile(const std::string& path, const std::string& baseline,
                                      const PlanTask& task, std::string_view encoding = "");

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_SCORES_FILE_H_
