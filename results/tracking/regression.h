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
// A change for the worse of this share is too large to pass for want of readings.
inline constexpr double kLargeChange = 0.2;

// In the order of a table: what needs attention first.
enum class GateOutcome : uint8_t {
  kRegressed,
  kErrored,  // repetitions or runs of the head ended in an error
  kMissing,
  kNotComparable,
  kUndecided,  // large, and not shown to be noise
  kUnclear,    // past the margin but not significant
  kImproved,
  kNew,
  kNotTimed,  // on either side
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
  // A head that is much worse is often much noisier too, which blunts the test above. So the change
  // is also tested against the noise of the base alone.
  std::optional<double> p_against_base;
  std::optional<double> least_harm;  // the share by which the head's best reading is worse
  GateOutcome outcome = GateOutcome::kWithinMargin;
  bool is_vague = false;  // within the margin, but its interval goes past twice that
  std::string note;
  std::vector<std::string> warnings;  // what either side says against its own readings

  void SetFromLogRatio(const TEstimate& log_ratio);
  bool IsForTheWorse() const { return (ratio.value_or(1) > 1) != measure.higher_is_better; }
};

// Matches measures by name and tests each pair: Welch's test on the logarithms of times and sizes,
// and the paired test on quality. Outcomes that need no margin are set.
std::vector<MeasureChange> TestChanges(std::span<const Measure> base,
                                       std::span<const Measure> head);

// Corrects each of the two tests over all the changes, and sets their outcomes. `margin` is a
// share: 0.05.
void DecideChanges(double margin, std::vector<MeasureChange>& changes);

// Aborted for a regression, an error or a missing measure, and on request for an unclear change;
// else FailedPrecondition if some were not comparable or undecided, or if there were none to
// compare.
absl::Status GateStatus(std::span<const MeasureChange> changes, bool fail_on_unclear = false);

// For a pull request.
std::string ChangesAsMarkdown(std::span<const MeasureChange> changes, double margin,
                              bool fail_on_unclear = false);

}  // namespace ablate

#endif  // RESULTS_TRACKING_REGRESSION_H_
