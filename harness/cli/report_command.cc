#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "harness/cli/command.h"
#include "results/analysis/report.h"
#include "results/report/publish.h"

namespace ablate {
namespace {

absl::Status RunReport(const Arguments& arguments) {
  const std::vector<std::string>& folders = arguments.Texts("DIR");
  ABSL_ASSIGN_OR_RETURN(const Report report, LoadReport(folders));
  std::string files = arguments.Text("--out");
  if (!files.empty()) {
    ABSL_RETURN_IF_ERROR(WriteReportFiles(report, files));
  } else if (std::error_code error;
             folders.size() == 1 && std::filesystem::exists(folders[0] + "/report.html", error)) {
    files = folders[0];
  }
  return PrintReport(report, arguments.Text("--format"), files);
}

const bool kRegistered = RegisterCommand({
    .name = "report",
    .summary = "Print the tables and verdicts of stored results.",
    .flags = {{.name = "DIR",
               .type = FlagType::kRepeated,
               .help = "A folder that `run` wrote. Several, such as those of shards, are merged.",
               .required = true},
              {"--format", FlagType::kText, "How to print it.", "text",
               "text|md|csv|json|latex|html"},
              {"--out", FlagType::kText, "Also write the report in every format to this folder."}},
    .examples = {"ablate report runs/quick", "ablate report runs/quick --format md > table.md",
                 "ablate report shard1 shard2 --out merged"},
    .run = RunReport,
});

}  // namespace
}  // namespace ablate
