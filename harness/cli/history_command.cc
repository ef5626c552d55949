#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "harness/cli/command.h"
#include "results/document/outputs.h"
#include "results/document/wording.h"
#include "results/tracking/commit_date.h"
#include "results/tracking/history.h"

namespace ablate {
namespace {

absl::Status Add(const Arguments& arguments) {
  if (!arguments.Has("--from") || arguments.Text("--commit").empty()) {
    return absl::InvalidArgumentError("`history add` needs --from and --commit");
  }
  const std::string date(absl::StripAsciiWhitespace(arguments.Text("--date")));
  if (arguments.Has("--date") && !ParseCommitDate(date)) {
    return absl::InvalidArgumentError(
        absl::StrCat("--date '", date,
                     "' is no date; write it as 2026-01-31 or 2026-01-31T14:05:00+01:00, as "
                     "`git log -1 --format=%cI` does"));
  }
  const std::string source = arguments.Text("--from");
  ABSL_ASSIGN_OR_RETURN(const std::vector<Measure> measures, LoadMeasures(source));
  for (const std::string& warning : WarningsOf(measures)) {
    std::cerr << "warning: " << Printable(source) << ": " << Printable(warning) << "\n";
  }
  if (std::ranges::all_of(measures, HasFailed))
    return absl::InvalidArgumentError(source + " holds no finished results");
  return AddToHistory(arguments.Text("FILE"), {arguments.Text("--commit"), date, measures});
}

absl::StatusOr<std::string> Render(const Arguments& arguments) {
  const std::string file = arguments.Text("FILE");
  ABSL_ASSIGN_OR_RETURN(const std::vector<HistoryEntry> history, LoadHistory(file));
  if (history.empty()) return absl::InvalidArgumentError(file + " holds no commit");
  if (arguments.Text("ACTION") == "page") {
    return RenderHtml(HistoryPage(history, arguments.Real("--margin") / 100));
  }
  const std::string commit =
      arguments.Has("--commit") ? arguments.Text("--commit") : history.back().commit;
  const auto entry = std::ranges::find(history, commit, &HistoryEntry::commit);
  if (entry == history.end()) {
    return absl::NotFoundError(absl::StrCat(file, " has no commit '", commit, "'"));
  }
  return ExportForActionBenchmark(*entry, arguments.Text("--better") == "bigger");
}

absl::Status RunHistory(const Arguments& arguments) {
  if (arguments.Text("ACTION") == "add") return Add(arguments);
  ABSL_ASSIGN_OR_RETURN(const std::string text, Render(arguments));
  if (arguments.Has("--out")) return WriteOutputFile(arguments.Text("--out"), text);
  std::cout << text;
  return absl::OkStatus();
}

const bool kRegistered = RegisterCommand({
    .name = "history",
    .summary = "Keep results by commit, draw their trend, or export them.",
    .flags = {{"ACTION", FlagType::kText,
               "Add a commit, draw the trend page, or export for github-action-benchmark.", "",
               "add|page|export", true},
              {.name = "FILE",
               .type = FlagType::kText,
               .help = "The history, one line for each commit.",
               .required = true},
              {"--from", FlagType::kText, "add: a Google Benchmark JSON file or a results folder."},
              {"--commit", FlagType::kText,
               "add: the commit's name. export: which, if not the newest."},
              {"--date", FlagType::kText,
               "add: the commit's date, which gives its place in the history. By default, today."},
              {.name = "--margin",
               .type = FlagType::kReal,
               .help = "page: the smallest step to mark, in percent.",
               .fallback = "5",
               .least = 0},
              {"--better", FlagType::kText, "export: the direction of the measures to write.",
               "smaller", "smaller|bigger"},
              {"--out", FlagType::kText, "page, export: a file in place of standard output."}},
    .examples = {"ablate history add history.jsonl --from bench.json --commit 1a2b3c4",
                 "ablate history page history.jsonl --out trend.html",
                 "ablate history export history.jsonl --out smaller.json"},
    .run = RunHistory,
});

}  // namespace
}  // namespace ablate
