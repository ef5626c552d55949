#ifndef RESULTS_ANALYSIS_SCORE_ROWS_H_
#define RESULTS_ANALYSIS_SCORE_ROWS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "results/analysis/report.h"

namespace ablate {

// What the user says of a table of scores.
struct ScoresRequest {
  std::string encoding;
  std::vector<std::string> columns;  // "variant=optimizer"
  std::vector<std::string> where;    // "step=200": only such rows are read
  std::string metric;
  std::optional<bool> higher_is_better;
};

// One run.
struct ScoreRow {
  int64_t line = 0;
  std::string task;     // empty if the table names none
  std::string variant;  // this and the seed may be missing unless the status is ok
  std::optional<int64_t> seed;
  RowStatus status = RowStatus::kOk;
  std::string detail;  // why the status is not ok: "has State 'crashed'"
  double value = 0;
};

struct ScoreRows {
  std::string metric;
  bool higher_is_better = false;
  std::vector<ScoreRow> rows;
};

// The runs in a CSV or TSV file. Those with a score in one task are of one metric, unit, step and
// split. Errors are InvalidArgument, with the file and the line.
absl::StatusOr<ScoreRows> ReadScoreRows(const std::string& path, const ScoresRequest& request);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_SCORE_ROWS_H_
