#include "results/tracking/commit_date.h"

#include <string>

#include "absl/strings/ascii.h"

namespace ablate {

std::optional<CommitDate> ParseCommitDate(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  // A year of two digits would make 01-02-03 a date, and ParseTime knows "infinite-future".
  const auto is_modern = [](absl::CivilDay day) { return day.year() >= 1970 && day.year() < 1e4; };
  absl::Time moment;
  if (absl::ParseTime("%Y-%m-%d", text, &moment, nullptr)) {
    const absl::CivilDay day = absl::ToCivilDay(moment, absl::UTCTimeZone());
    return is_modern(day) ? std::optional(CommitDate{day}) : std::nullopt;
  }
  for (const std::string format :
       {"%Y-%m-%d%ET%H:%M:%E*S", "%Y-%m-%d%ET%H:%M", "%Y-%m-%d %H:%M:%E*S", "%Y-%m-%d %H:%M",
        "%a %b %d %H:%M:%S %Y", "%a, %d %b %Y %H:%M:%S"}) {
    if (!absl::ParseTime(format, text, &moment, nullptr) &&
        !absl::ParseTime(format + " %Ez", text, &moment, nullptr))
      continue;
    // Without its zone, it reads as the clock's time.
    absl::Time clock = moment;
    absl::ParseTime(format, text.substr(0, text.find_last_of("+-")), &clock, nullptr);
    const absl::CivilDay day = absl::ToCivilDay(clock, absl::UTCTimeZone());
    if (is_modern(day)) return CommitDate{day, moment};
  }
  return std::nullopt;
}

}  // namespace ablate
