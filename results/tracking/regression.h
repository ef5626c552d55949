#ifndef RESULTS_TRACKING_REGRESSION_H_
#define RESULTS_TRACKING_REGRESSION_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "results/stats/inference.h"
#include "results/tracking/measures.h"

namespace ablate {

inline constexpr int64_t kMinRepetitions = 5;

// In the order of a table: what needs attention first.
enum class GateOutcome : uint8_t {
  kRegressed,
  kMissing,
  kNotComparable,
  kUnclear,  // past the margin but not significant
  kImproved,
  kNew,
  kWithinMargin,
};

// One measure in the base and in the head.
struct MeasureChange {
  Measure measure;  // says what it is; its readings are those of either side
  std::optional<double> base;
  std::optional<double> head;
  std::optional<double> ratio;  // head over base
  std::optional<ConfidenceInterval> interval;
  std::optional<double> p;
  std::optional<double> p_adjusted;
  GateOutcome outcome = GateOutcome::kWithinMargin;
  std::string note;

  void SetFromLogRatio(const TEstimate& log_ratio);
};

// Matches measures by name and tests each pair: Welch's test on the logarithms of times and sizes,
// and the paired test on quality. Outcomes that need no margin are set.
std::vector<MeasureChange> TestChanges(std::span<const Measure> base,
                                       std::span<const Measure> head);

// Corrects the tested changes as one family, and sets their outcomes. `margin` is a share: 0.05.
void DecideChanges(double margin, std::vector<MeasureChange>& changes);

// Aborted for a regression or a missing measure; else FailedPrecondition if some were not
// comparable, or if there were none to compare.
absl::Status GateStatus(std::span<const MeasureChange> changes);

// For a pull request.
std::string ChangesAsMarkdown(std::span<const MeasureChange> changes, double margin);

}  // namespace ablate

#endif  // RESULTS_TRACKING_REGRESSION_H_
