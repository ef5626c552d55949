#include <array>
#include <filesystem>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/names.h"
#include "harness/cli/command.h"
#include "results/analysis/report.h"
#include "results/analysis/scores_file.h"
#include "results/document/outputs.h"
#include "results/report/publish.h"

namespace ablate {
namespace {

constexpr std::array<std::string_view, 9> kScoreFlags = {
    "--baseline", "--columns", "--where",     "--encoding",      "--better",
    "--metric",   "--margin",  "--solved-at", "--all-or-nothing"};

absl::StatusOr<Report> ReportOfScores(const Arguments& arguments) {
  const std::string path = arguments.Text("DIR");
  if (!arguments.Has("--baseline") || arguments.Texts("DIR").size() > 1) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, " is a file. To report on a table of scores, give it alone, with --baseline NAME"));
  }
  PlanTask task = {
      .name = "scores", .all_or_nothing = arguments.Has("--all-or-nothing"), .trainer = {}};
  ScoresRequest request = {arguments.Text("--encoding"), arguments.Texts("--columns"),
                           arguments.Texts("--where"), arguments.Text("--metric")};
  if (arguments.Has("--better")) request.higher_is_better = arguments.Text("--better") == "higher";
  if (arguments.Has("--margin")) task.margin = arguments.Real("--margin");
  if (arguments.Has("--solved-at")) task.solved_at = arguments.Real("--solved-at");
  ABSL_ASSIGN_OR_RETURN(Report report,
                        LoadScoresFile(path, arguments.Text("--baseline"), task, request));
  report.command = absl::StrCat("ablate report ", ShellWord(path));
  for (const std::string_view flag : kScoreFlags) {
    if (!arguments.Has(flag)) continue;
    if (flag == "--all-or-nothing") {
      absl::StrAppend(&report.command, " ", flag);
      continue;
    }
    for (const std::string& value : arguments.Texts(flag))
      absl::StrAppend(&report.command, " ", flag, " ", ShellWord(value));
  }
  return report;
}

absl::StatusOr<Report> Load(const Arguments& arguments) {
  std::error_code error;
  const std::filesystem::file_status status = std::filesystem::status(arguments.Text("DIR"), error);
  if (exists(status) ? !is_directory(status) : arguments.Has("--baseline"))
    return ReportOfScores(arguments);
  for (const std::string_view flag : kScoreFlags) {
    if (!arguments.Has(flag)) continue;
    return absl::InvalidArgumentError(
        absl::StrCat(flag, " is for a table of scores; a results folder follows its suite"));
  }
  return LoadReport(arguments.Texts("DIR"), arguments.Has("--all"));
}

// A folder that `--out` wrote holds a report and no runs, so it has only the formats that were
// saved.
std::optional<std::string> SavedReport(const Arguments& arguments) {
  const std::string folder = arguments.Text("DIR");
  const std::string format = arguments.Text("--format");
  if (std::error_code error; arguments.Texts("DIR").size() > 1 || arguments.Has("--out") ||
                             std::filesystem::exists(folder + "/plan.json", error))
    return std::nullopt;
  const std::string saved = ReadFile(absl::StrCat(folder, "/report.",
                                                  format == "latex"    ? "tex"
                                                  : format == "curves" ? "json"
                                                                       : format))
                                .value_or("");
  if (!IsOurOutput(saved)) return std::nullopt;
  return format == "curves" ? "[]\n" : saved;
}

absl::Status RunReport(const Arguments& arguments) {
  const std::vector<std::string>& folders = arguments.Texts("DIR");
  if (const std::optional<std::string> saved = SavedReport(arguments)) {
    std::cout << *saved;
    return absl::OkStatus();
  }
  ABSL_ASSIGN_OR_RETURN(const Report report, Load(arguments));
  std::string files = arguments.Text("--out");
  if (!files.empty()) {
    ABSL_RETURN_IF_ERROR(WriteReportFiles(report, files));
  } else if (std::error_code error; folders.size() == 1 && !arguments.Has("--all") &&
                                    std::filesystem::exists(folders[0] + "/report.html", error)) {
    files = folders[0];
  }
  return PrintReport(report, arguments.Text("--format"), files);
}

const bool kRegistered = RegisterCommand({
    .name = "report",
    .summary = "Print the tables and verdicts of stored results, or of any table of scores.",
    .flags =
        {{.name = "DIR",
          .type = FlagType::kRepeated,
          .help =
              "A folder that `run` wrote. Several, such as those of shards, are merged. "
              "Or a CSV file with a row for each run: its variant, seed, value and perhaps task.",
          .required = true},
         {"--format", FlagType::kText,
          "How to print it. `curves` is every run's learning curve, as JSON.", "text",
          "text|md|csv|json|latex|html|curves"},
         {"--out", FlagType::kText, "Also write the report in every format to this folder."},
         {"--all", FlagType::kSwitch,
          "Show every variant that the folder holds, and not only the last command's."},
         {"--baseline", FlagType::kText,
          "For a file: the variant that the others are compared with."},
         {"--columns", FlagType::kList,
          "For a file: its own names for variant, seed, value, task, metric or status, and columns "
          "to ignore, as in variant=optimizer,value=val/loss."},
         {"--where", FlagType::kRepeated,
          "For a file: read only the rows with this value in a column, as in split=test."},
         {"--better", FlagType::kText, "For a file: which values are better. By default, lower.",
          "", "lower|higher"},
         {"--encoding", FlagType::kText,
          "For a file: its encoding, if not UTF-8, such as windows-1252."},
         {"--metric", FlagType::kText, "For a file: what the values are, such as accuracy."},
         {.name = "--margin",
          .type = FlagType::kReal,
          .help = "For a file: the largest difference that counts as equivalent. By default, "
                  "the baseline's standard deviation.",
          .least = 0},
         {.name = "--solved-at",
          .type = FlagType::kReal,
          .help = "For a file: the value that solves an all-or-nothing task.",
          .least = std::numeric_limits<double>::lowest()},
         {"--all-or-nothing", FlagType::kSwitch,
          "For a file: seeds either succeed or fail, so verdicts need an exact test."}},
    .examples =
        {"ablate report runs/quick", "ablate report runs/quick --format md > table.md",
         "ablate report runs/quick --all", "ablate report shard1 shard2 --out merged",
         "ablate report scores.csv --baseline adam --better higher",
         "ablate report runs.csv --baseline adam --columns variant=optimizer,value=val/loss"},
    .run = RunReport,
});

}  // namespace
}  // namespace ablate
