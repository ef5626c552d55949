#ifndef TASKS_DATA_SETS_DOWNLOAD_H_
#define TASKS_DATA_SETS_DOWNLOAD_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace ablate {

struct DownloadPatience {
  int attempts = 3;
  absl::Duration first_pause = absl::Seconds(1);  // doubles after each attempt
  absl::Duration silence = absl::Seconds(20);     // to connect, and again between bytes
};

// The body at `url`, which must have this size and digest. Follows redirects, tries again after
// faults that may pass, and shows progress on standard error. An error gives the last cause.
absl::StatusOr<std::string> Download(const std::string& url, int64_t bytes, std::string_view sha256,
                                     const DownloadPatience& patience = {});

}  // namespace ablate

#endif  // TASKS_DATA_SETS_DOWNLOAD_H_
