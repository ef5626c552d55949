#ifndef RESULTS_ANALYSIS_SCORE_COLUMNS_H_
#define RESULTS_ANALYSIS_SCORE_COLUMNS_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "results/analysis/report.h"

namespace ablate {

// The columns of a table of scores that bear on its meaning, by their names in its header.
struct ScoreColumns {
  std::string variant;
  std::string seed;
  std::string value;
  std::string task;  // this and the next two may be empty
  std::string metric;
  std::string direction;
  std::vector<std::string> fates;  // that say how a run ended: a status, an exit code, `crashed`
  std::vector<std::string> conditions;  // that must be the same in scores that are compared: `step`

  // `given` are the user's, as "variant=optimizer". The others are known by their names, and the
  // values may be in a column that is named as `metric`.
  static absl::StatusOr<ScoreColumns> Find(std::string_view table, std::string_view file,
                                           std::span<const std::string> given,
                                           const std::string& metric);
};

// What a cell in one of the `fates` says of its run: ok, failed, diverged or pending. Absent if
// that is not known.
std::optional<RowStatus> ReadFate(std::string_view column, std::string_view cell);

// What a cell in the `direction` says: whether higher is better. Absent if that is not known.
std::optional<bool> ReadDirection(std::string_view column, std::string_view cell);

}  // namespace ablate

#endif  // RESULTS_ANALYSIS_SCORE_COLUMNS_H_
