#ifndef RESULTS_REPORT_PUBLISH_H_
#define RESULTS_REPORT_PUBLISH_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "results/analysis/report.h"

namespace ablate {

// As "text", "md", "csv", "json", "latex", "html" or "curves". Only text heeds `colour`.
absl::StatusOr<std::string> RenderReport(const Report& report, std::string_view format,
                                         bool colour = false);

// AlreadyExists if the next function would replace a file of the user's.
absl::Status CheckReportFolder(const std::string& folder);
// Writes report.{md,csv,json,tex,html}, scores.csv, forest.svg and pictures/.
absl::Status WriteReportFiles(const Report& report, const std::string& folder);

// Prints the report to standard output and its warnings to standard error. Text ends by pointing to
// the files in `files_folder`, unless that is empty. The caller checks the stream.
absl::Status PrintReport(const Report& report, std::string_view format,
                         const std::string& files_folder);

// How a sweep ends: reads `folder`, writes the report's files there and prints it as text.
absl::Status PublishReport(const std::string& folder);

}  // namespace ablate

#endif  // RESULTS_REPORT_PUBLISH_H_
