#include "results/report/publish.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/names.h"
#include "base/output_files.h"
#include "results/document/document.h"
#include "results/document/outputs.h"
#include "results/document/pictures.h"
#include "results/document/wording.h"
#include "results/report/exports.h"
#include "results/report/layout.h"

namespace ablate {
namespace {

constexpr std::string_view kForestFile = "forest.svg";
constexpr size_t kMaxWarningsPrinted = 10;

std::span<const std::string> ReportFormats() {
  static const std::array<std::string, 7> kFormats = {"text",  "md",   "csv",   "json",
                                                      "latex", "html", "curves"};
  return kFormats;
}

bool TerminalHasColour() {
  const auto variable = [](const char* name) -> std::string_view {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  return isatty(STDOUT_FILENO) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

void PrintWarnings(const Report& report) {
  const size_t printed = std::min(report.warnings.size(), kMaxWarningsPrinted);
  for (const std::string& warning : std::span(report.warnings).first(printed)) {
    std::cerr << "warning: " << Printable(warning) << "\n";
  }
  if (printed < report.warnings.size()) {
    std::cerr << "warning: and " << report.warnings.size() - printed << " more\n";
  }
}

void PrintFiles(const std::string& folder) {
  std::cout << "\nThe whole report, with charts, and beside it as .md, .csv, .json and .tex:\n"
            << Printable(folder) << "/report.html\n";
}

}  // namespace

absl::StatusOr<std::string> RenderReport(const Report& report, std::string_view format,
                                         bool colour) {
  if (format == "text") return RenderText(TerminalLayout(report), colour);
  if (format == "md") return RenderMarkdown(MarkdownLayout(report));
  if (format == "csv") return ReportAsCsv(report);
  if (format == "json") return ReportAsJson(report);
  if (format == "curves") return CurvesAsJson(report);
  if (format == "latex") return RenderLatex(LatexLayout(report));
  if (format == "html") return RenderHtml(PageLayout(report, false));
  return absl::InvalidArgumentError(UnknownName("format", format, ReportFormats()));
}

absl::Status CheckReportFolder(const std::string& folder) {
  const std::string names[] = {"report.md",   "report.csv", "report.json",           "report.tex",
                               "report.html", "scores.csv", std::string(kForestFile)};
  return CheckOutputs(folder, names, IsOurOutput);
}

absl::Status WriteReportFiles(const Report& report, const std::string& folder) {
  Document page = PageLayout(report, true);
  std::ranges::find(page.sections, "Findings", &DocumentSection::title)->pictures = {
      std::string(kForestFile)};
  std::map<std::string, std::string> files = RenderPages(std::move(page), "report");
  files["report.json"] = ReportAsJson(report);
  files["report.csv"] = ReportAsCsv(report);
  files["scores.csv"] = ScoresAsCsv(report);
  if (report.track_record) files["outlook.csv"] = OutlookAsCsv(report);
  files["report.tex"] = RenderLatex(LatexLayout(report));
  files[std::string(kForestFile)] = ForestPlotSvg(report);
  return WriteOutputs(folder, files, IsOurOutput);
}

absl::Status PrintReport(const Report& report, std::string_view format,
                         const std::string& files_folder) {
  PrintWarnings(report);
  ABSL_ASSIGN_OR_RETURN(const std::string text, RenderReport(report, format, TerminalHasColour()));
  std::cout << text;
  if (format == "text" && !files_folder.empty()) PrintFiles(files_folder);
  return absl::OkStatus();
}

absl::Status PublishReport(const std::string& folder) {
  ABSL_ASSIGN_OR_RETURN(const Report report, LoadReport({&folder, 1}));
  // A full disk should not hide the table.
  absl::Status written = WriteReportFiles(report, folder);
  PrintWarnings(report);
  std::cout << RenderText(ShortLayout(report), TerminalHasColour());
  if (written.ok()) PrintFiles(folder);
  return written;
}

}  // namespace ablate
