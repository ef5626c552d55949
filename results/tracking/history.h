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
  std::vector<Measure> measures;      // without their seeds
  std::vector<std::string> warnings;  // what their source said against its readings

  void VisitFields(auto& field) {
    field("commit", commit);
    field("date", date);
    field("measures", measures);
    field.Optional("warnings", warnings);
  }
};

// Oldest first. Errors name `file` and the line.
absl::StatusOr<std::vector<HistoryEntry>> ParseHistory(std::string text, std::string_view file);
absl::StatusOr<std::vector<HistoryEntry>> LoadHistory(const std::string& path);

// Removes the measures that have errors or no readings, which a history must not hold. Returns all
// that the source says against its readings, those that stay included.
std::vector<std::string> DropFailedMeasures(std::vector<Measure>& measures);

// Creates the file if need be. A commit that is there already keeps its line, and gains or replaces
// measures.
absl::Status AddToHistory(const std::string& path, const HistoryEntry& entry);

// A table of the step changes larger than `margin`, and a chart for each measure and machine type.
Document HistoryPage(std::span<const HistoryEntry> history, double margin);

// For github-action-benchmark, which takes one direction in each file.
std::string ExportForActionBenchmark(const HistoryEntry& entry, bool bigger_is_better);

}  // namespace ablate

#endif  // RESULTS_TRACKING_HISTORY_H_
