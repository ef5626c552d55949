#include "results/store/record.h"

#include <algorithm>

#include "absl/status/status_macros.h"
#include "results/store/fields.h"

namespace ablate {
namespace {

constexpr int64_t kRecordVersion = 1;
constexpr int64_t kTimingVersion = 1;

}  // namespace

std::string SerializeRecord(const RunRecord& record) {
  return NewDocument("record", kRecordVersion, Encode(record)).Pretty() + "\n";
}

absl::StatusOr<RunRecord> ParseRecord(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(RunRecord record,
                        DecodeDocument<RunRecord>(text, "record", kRecordVersion));
  ABSL_RETURN_IF_ERROR(CheckIdField(record.id));
  for (const auto& [name, trace] : record.traces) {
    ABSL_RETURN_IF_ERROR(
        RequireOfField(!trace.points.empty() && trace.points.front().step >= 0 &&
                           std::ranges::is_sorted(trace.points, {}, &Trace::Point::step),
                       name, "one or more points, in the order of their steps"));
  }
  return record;
}

std::string SerializeTiming(const StepTiming& timing) {
  return NewDocument("timing", kTimingVersion, Encode(timing)).Pretty() + "\n";
}

absl::StatusOr<StepTiming> ParseTiming(std::string_view text) {
  ABSL_ASSIGN_OR_RETURN(StepTiming timing,
                        DecodeDocument<StepTiming>(text, "timing", kTimingVersion));
  ABSL_RETURN_IF_ERROR(CheckIdField(timing.id));
  const bool positive = std::ranges::all_of(timing.step_ms, [](double ms) { return ms > 0; });
  ABSL_RETURN_IF_ERROR(RequireOfField(positive && !timing.step_ms.empty(), "step_ms",
                                      "one or more positive numbers"));
  return timing;
}

}  // namespace ablate
