#include "base/amounts.h"

#include <string_view>

#include "absl/strings/str_format.h"

namespace ablate {
namespace {

std::string Rounded(double amount, std::string_view unit) {
  return absl::StrFormat("%.*f %s", amount < 10 ? 1 : 0, amount, unit);
}

}  // namespace

std::string FormatSeconds(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 60 * kMinute;
  constexpr double kDay = 24 * kHour;
  if (seconds < 2 * kMinute) return Rounded(seconds, "s");
  if (seconds < 2 * kHour) return Rounded(seconds / kMinute, "min");
  if (seconds < 2 * kDay) return Rounded(seconds / kHour, "h");
  return Rounded(seconds / kDay, "days");
}

std::string FormatBytes(int64_t bytes) {
  const double megabytes = static_cast<double>(bytes) / 1e6;
  if (megabytes < 1e3) return Rounded(megabytes, "MB");
  if (megabytes < 1e6) return Rounded(megabytes / 1e3, "GB");
  return Rounded(megabytes / 1e6, "TB");
}

}  // namespace ablate
