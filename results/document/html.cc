// Renders a document as one HTML page. page.js adds sorting, filtering and the charts.

#include <algorithm>
#include <array>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/embedded.h"
#include "results/document/document.h"
#include "results/document/pictures.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

// The policy forbids every request. Vega compiles its expressions, which counts as eval.
constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
  style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval'">
<link rel="icon" href="data:,">
)";

constexpr std::string_view kFilter =
    R"(<input id="filter" type="search" aria-label="Filter rows and charts"
  placeholder="Filter by name, with commas between">)";

constexpr std::array<std::string_view, 4> kToneClasses = {"", " good", " bad", " muted"};

std::string_view Asset(std::string_view path) {
  const EmbeddedFile* file = FindEmbeddedFile(path);
  CHECK(file != nullptr) << path << " is not embedded";
  return file->content;
}

void AppendElement(std::string_view tag, std::string_view text, std::string& out) {
  absl::StrAppend(&out, "<", tag, ">", EscapeXml(text), "</", tag, ">\n");
}

void AppendTable(const DocumentTable& table, std::string& out) {
  const auto alignment = [](const TableColumn& column) {
    return column.numeric ? "number" : "text";
  };
  out += "<div class=\"scroll\"><table>\n<thead><tr>";
  for (const TableColumn& column : table.columns) {
    absl::StrAppend(&out, R"(<th scope="col" class=")", alignment(column), "\"><button>",
                    EscapeXml(column.title), "</button></th>");
  }
  out += "</tr></thead>\n<tbody>\n";
  for (const std::vector<TableCell>& row : table.rows) {
    out += "<tr>";
    for (size_t i = 0; i < row.size(); ++i) {
      absl::StrAppend(&out, "<td class=\"", alignment(table.columns[i]),
                      kToneClasses[static_cast<size_t>(row[i].tone)], "\"");
      if (row[i].order) absl::StrAppend(&out, " data-order=\"", Json(row[i].order).Compact(), "\"");
      absl::StrAppend(&out, ">", EscapeXml(row[i].text), "</td>");
    }
    out += "</tr>\n";
  }
  out += "</tbody></table></div>\n";
}

// In JSON "<" occurs only inside strings, where its escape cannot end the script element.
void AppendChart(const Chart& chart, std::string& out) {
  absl::StrAppend(&out, "<figure data-kind=\"", EscapeXml(chart.kind), "\">");
  AppendElement("figcaption", chart.title, out);
  absl::StrAppend(&out, R"(<div class="chart scroll"></div><script type="application/json">)",
                  absl::StrReplaceAll(chart.data.Compact(), {{"<", "\\u003c"}}),
                  "</script></figure>\n");
}

void AppendSection(const DocumentSection& section, size_t index, std::string& out) {
  absl::StrAppend(&out, "<section id=\"s", index, "\">\n");
  AppendElement(section.minor ? "h3" : "h2", section.title, out);
  for (const std::string& paragraph : section.paragraphs) AppendElement("p", paragraph, out);
  if (!section.table.rows.empty()) AppendTable(section.table, out);
  if (!section.notes.empty()) {
    out += "<ul>\n";
    for (const std::string& note : section.notes) AppendElement("li", note, out);
    out += "</ul>\n";
  }
  if (!section.command.empty()) AppendElement("pre", section.command, out);
  for (const Chart& chart : section.charts) {
    if (chart.kind != kMatrixChart) AppendChart(chart, out);
  }
  // Thousands of cells would make Vega slow.
  if (const std::string matrices = PictureOf(section.charts, kMatrixChart); !matrices.empty()) {
    absl::StrAppend(&out, R"(<div class="scroll"><img alt=")", EscapeXml(section.title),
                    R"(" src="data:image/svg+xml;base64,)", absl::Base64Escape(matrices),
                    "\"></div>\n");
  }
  out += "</section>\n";
}

void AppendNavigation(const Document& document, std::string& out) {
  out += "<nav><div class=\"scroll\">";
  for (size_t i = 0; i < document.sections.size(); ++i) {
    if (document.sections[i].minor) continue;
    absl::StrAppend(&out, "<a href=\"#s", i, "\">", EscapeXml(document.sections[i].title), "</a>");
  }
  absl::StrAppend(&out, "</div>", kFilter, "</nav>\n");
}

void AppendScripts(std::string& out) {
  for (const char* licence : {"licenses/vega.txt", "licenses/vega-lite.txt"}) {
    absl::StrAppend(&out, "<!-- ", licence, "\n", Asset(licence), "-->\n");
  }
  for (const char* script : {"vega/vega.min.js", "vega/vega-lite.min.js",
                             "results/document/charts.js", "results/document/page.js"}) {
    absl::StrAppend(&out, "<script>\n", Asset(script), "</script>\n");
  }
}

}  // namespace

std::string RenderHtml(const Document& document) {
  std::string out(kHead);
  AppendElement("title", document.title, out);
  absl::StrAppend(&out, "<style>\n", Asset("results/document/page.css"),
                  "</style>\n</head>\n<body>\n");
  AppendElement("h1", document.title, out);
  AppendNavigation(document, out);
  out += "<main>\n";
  for (size_t i = 0; i < document.sections.size(); ++i) AppendSection(document.sections[i], i, out);
  out += "</main>\n";
  AppendScripts(out);
  return out + "</body>\n</html>\n";
}

}  // namespace ablate
