#ifndef RESULTS_TRACKING_COMMIT_DATE_H_
#define RESULTS_TRACKING_COMMIT_DATE_H_

#include <optional>
#include <string_view>

#include "absl/time/civil_time.h"
#include "absl/time/time.h"

namespace ablate {

// A day, or a moment of it.
struct CommitDate {
  absl::CivilDay day;  // as written
  std::optional<absl::Time> moment;

  // A day alone is neither before nor after any moment of it.
  bool IsBefore(const CommitDate& other) const {
    return moment && other.moment ? *moment < *other.moment : day < other.day;
  }
};

// "2026-01-31", perhaps with a time and a zone, or as `git log` prints a date. UTC is the default.
std::optional<CommitDate> ParseCommitDate(std::string_view text);

}  // namespace ablate

#endif  // RESULTS_TRACKING_COMMIT_DATE_H_
