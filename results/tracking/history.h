#ifndef RESULTS_TRACKING_HISTORY_H_
#define RESULTS_TRACKING_HISTORY_H_

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "results/document/document.h"
#include "results/tracking/measures.h"

namespace ablate {

// One line of a history file.
struct HistoryEntry {
  std::string commit;
  std::string date;
  std::vector<Measure> measures;      // without their seeds; of one series, the last added counts
  std::vector<Measure> left_out;      // those with errors or no readings
  std::vector<std::string> warnings;  // of earlier releases, which kept them apart from measures

  // Gives each of `added` the place of the last of its series and host.
  void Add(std::span<const Measure> added);

  void VisitFields(auto& field) {
    field("commit", commit);
    field("date", date);
    field("measures", measures);
    field.Optional("left_out", left_out);
    field.Optional("warnings", warnings);
  }
};

// By date, and within a day in the file's order. Errors name `file` and the line.
absl::StatusOr<std::vector<HistoryEntry>> ParseHistory(std::string text, std::string_view file);
absl::StatusOr<std::vector<HistoryEntry>> LoadHistory(const std::string& path);

// Whether a history leaves it out: it has an error, or no readings.
bool HasFailed(const Measure& measure);
// All that their source says against them, a line for each warning.
std::vector<std::string> WarningsOf(std::span<const Measure> measures);

// Creates the file if need be. A commit that is there already gains or replaces measures. Without a
// date it keeps its own, and a new one gets today's.
absl::Status AddToHistory(const std::string& path, const HistoryEntry& entry);

// A table of the step changes larger than `margin`, and a chart for each measure and machine type.
Document HistoryPage(std::span<const HistoryEntry> history, double margin);

// For github-action-benchmark, which takes one direction in each file.
std::string ExportForActionBenchmark(const HistoryEntry& entry, bool bigger_is_better);

}  // namespace ablate

#endif  // RESULTS_TRACKING_HISTORY_H_
