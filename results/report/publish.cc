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
#include "base/files.h"
#include "base/names.h"
#include "results/document/document.h"
#include "results/document/pictures.h"
#include "results/document/wording.h"
#include "results/report/exports.h"
#include "results/report/sections.h"

namespace ablate {
namespace {

constexpr std::string_view kForestFile = "forest.svg";
constexpr size_t kMaxWarningsPrinted = 10;

DocumentSection FindingsSection(const Report& report) {
  return {.title = "Findings", .notes = FindingsOf(report), .command = report.confirm_command};
}

// Every section that has rows or charts, in reading order.
Document Tables(const Report& report, Detail detail, bool with_charts) {
  Document document{.title = absl::StrCat(report.suite, ": variants against ", report.baseline)};
  const auto add = [&](DocumentSection section) {
    if (!with_charts) section.charts.clear();
    if (section.table.rows.empty() && section.charts.empty()) return;
    document.sections.push_back(std::move(section));
  };
  const auto add_each = [&](std::vector<DocumentSection> sections) {
    for (DocumentSection& section : sections) add(std::move(section));
  };
  for (const ReportTable& table : report.tables) {
    DocumentSection section = MainSection(table, detail);
    if (with_charts) section.charts = ChartsOf(table);
    add(std::move(section));
    add(TuningSection(table));
    add(DesignSection(table));
    if (table.effects.empty() || detail == Detail::kFull) add(AdditivitySection(table));
    if (detail == Detail::kBrief) continue;
    add(PublishedSection(table));
    add_each(SideMetricsSections(table));
    add_each(CurveSections(table));
  }
  add_each(SeriesSections(report));
  for (const ReportTable& table : report.confirmations) {
    DocumentSection section = ConfirmationSection(table, detail);
    if (with_charts) section.charts = ChartsOf(table);
    add(std::move(section));
  }
  DocumentSection summary = SummarySection(report);
  if (with_charts) summary.charts = ChartsAcrossTasks(report);
  add(std::move(summary));
  if (detail == Detail::kFull) add(CorrelationSection(report));
  add(SizeSection(report));
  return document;
}

// A file is read from the top, so it starts with the findings. A terminal is read from the bottom.
Document Page(const Report& report, bool with_charts) {
  Document document = Tables(report, Detail::kFull, with_charts);
  document.sections.insert(document.sections.begin(), FindingsSection(report));
  document.sections.push_back(ProvenanceSection(report));
  return document;
}

std::string Text(const Report& report, bool colour) {
  Document document = Tables(report, Detail::kBrief, false);
  document.sections.push_back(FindingsSection(report));
  return RenderText(document, colour);
}

std::string Latex(const Report& report) {
  return RenderLatex(Tables(report, Detail::kBrief, false));
}

std::span<const std::string> ReportFormats() {
  static const std::array<std::string, 6> kFormats = {"text", "md", "csv", "json", "latex", "html"};
  return kFormats;
}

bool TerminalHasColour() {
  const auto variable = [](const char* name) -> std::string_view {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
  };
  return isatty(STDOUT_FILENO) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

}  // namespace

absl::StatusOr<std::string> RenderReport(const Report& report, std::string_view format,
                                         bool colour) {
  if (format == "text") return Text(report, colour);
  if (format == "md") return RenderMarkdown(Page(report, false));
  if (format == "csv") return ReportAsCsv(report);
  if (format == "json") return ReportAsJson(report);
  if (format == "latex") return Latex(report);
  if (format == "html") return RenderHtml(Page(report, true));
  return absl::InvalidArgumentError(UnknownName("format", format, ReportFormats()));
}

absl::Status WriteReportFiles(const Report& report, const std::string& folder) {
  const auto write = [&](std::string_view name, const std::string& content) {
    return WriteFileAtomically(absl::StrCat(folder, "/", name), content);
  };
  ABSL_RETURN_IF_ERROR(write("report.json", ReportAsJson(report)));
  ABSL_RETURN_IF_ERROR(write("report.csv", ReportAsCsv(report)));
  ABSL_RETURN_IF_ERROR(write("scores.csv", ScoresAsCsv(report)));
  ABSL_RETURN_IF_ERROR(write(kForestFile, ForestPlotSvg(report)));
  ABSL_RETURN_IF_ERROR(write("report.tex", Latex(report)));
  Document page = Page(report, true);
  page.sections.front().pictures = {std::string(kForestFile)};
  return WritePages(std::move(page), folder, "report");
}

absl::Status PrintReport(const Report& report, std::string_view format,
                         const std::string& files_folder) {
  const size_t printed = std::min(report.warnings.size(), kMaxWarningsPrinted);
  for (const std::string& warning : std::span(report.warnings).first(printed)) {
    std::cerr << "warning: " << Printable(warning) << "\n";
  }
  if (printed < report.warnings.size()) {
    std::cerr << "warning: and " << report.warnings.size() - printed << " more\n";
  }
  ABSL_ASSIGN_OR_RETURN(const std::string text, RenderReport(report, format, TerminalHasColour()));
  std::cout << text;
  if (format == "text" && !files_folder.empty()) {
    std::cout << "\nThe report, with charts, and beside it as .md, .csv, .json and .tex:\n"
              << Printable(files_folder) << "/report.html\n";
  }
  return absl::OkStatus();
}

absl::Status PublishReport(const std::string& folder) {
  ABSL_ASSIGN_OR_RETURN(const Report report, LoadReport({&folder, 1}));
  // A full disk should not hide the table.
  absl::Status written = WriteReportFiles(report, folder);
  ABSL_RETURN_IF_ERROR(PrintReport(report, "text", written.ok() ? folder : ""));
  return written;
}

}  // namespace ablate
