#ifndef RESULTS_ANALYSIS_SCORES_FILE_H_
#define RESULTS_ANALYSIS_SCORES_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "results/analysis/report.h"
#include "results/analysis/score_rows.h"

namespace ablate {

// The report on a table of scores from anywhere, with a row for each run. `task` gives what the
// file cannot say, such as the margin; its name is for a file that names no task. Errors are
// InvalidArgument, with the file and the line.
absl::StatusOr<Report> LoadScoresFile(const std::string& path, const std::string& baseline,
                                      PlanTask task, const ScoresRequest& request);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_SCORES_FILE_H_
