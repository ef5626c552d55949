#include "results/document/html_section.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "results/document/charts/draw.h"
#include "results/document/wording.h"

namespace ablate::html {
namespace {

using svg::Attribute;

std::string SaveButtons(std::initializer_list<std::string_view> formats) {
  std::string buttons;
  for (const std::string_view format : formats) {
    buttons += Element("button", format, Attribute("data-save", format));
  }
  return absl::StrCat(R"(<div class="save"><span class="muted">Save</span>)", buttons, "</div>");
}

std::string Cell(const TableCell& cell, const TableColumn& column, bool sortable) {
  std::string attributes = svg::Class(
      absl::StrCat(column.numeric ? "number" : "text", cell.tone == Tone::kPlain ? "" : " ",
                   cell.tone == Tone::kPlain ? "" : ToneClass(cell.tone)));
  if (cell.order && sortable) attributes += Attribute("data-order", Json(cell.order).Compact());
  return Element("td", cell.text, attributes + Attribute("data-tip", cell.tip));
}

// On a narrow screen, only the first columns show.
void PutVerdictBesideName(DocumentTable& table) {
  const auto verdict = std::ranges::find(table.columns, "verdict", &TableColumn::title);
  if (verdict == table.columns.end() || verdict == table.columns.begin()) return;
  const auto move = [place = verdict - table.columns.begin()](auto& cells) {
    std::rotate(cells.begin() + 1, cells.begin() + place, cells.begin() + place + 1);
  };
  move(table.columns);
  std::ranges::for_each(table.rows, move);
}

std::string Table(DocumentTable table, std::string_view id) {
  PutVerdictBesideName(table);
  const bool sortable = !id.empty();
  std::string out = "<thead><tr>";
  for (const TableColumn& column : table.columns) {
    absl::StrAppend(&out, R"(<th scope="col")", svg::Class(column.numeric ? "number" : "text"), ">",
                    sortable ? Element("button", column.title) : EscapeXml(column.title), "</th>");
  }
  out += "</tr></thead>\n<tbody>\n";
  for (const std::vector<TableCell>& row : table.rows) {
    out += "<tr";
    for (const TableCell& cell : row) {
      if (!cell.subject.empty()) out += Attribute("data-subject", cell.subject);
    }
    out += ">";
    for (size_t i = 0; i < row.size(); ++i) out += Cell(row[i], table.columns[i], sortable);
    out += "</tr>\n";
  }
  out = absl::StrCat(R"(<div class="scroll"><table>)", out, "</tbody></table></div>");
  if (!sortable) return out;
  return absl::StrCat(R"(<div class="table")", Attribute("data-id", id), ">", out,
                      R"(<p class="empty" hidden></p>)", SaveButtons({"CSV", "LaTeX"}),
                      Data("", Json::ArrayOf(LatexTabular(table))), "</div>\n");
}

std::string Figure(const Chart& chart) {
  const std::string_view size = std::holds_alternative<chart::Heatmap>(chart.content) ? "fixed"
                                : svg::IsWide(chart)                                  ? "wide"
                                                                                      : "half";
  return absl::StrCat("<figure", svg::Class(size), Attribute("data-kind", chart.kind),
                      chart.subject.empty() ? "" : Attribute("data-subject", chart.subject),
                      "><figcaption>", SaveButtons({"SVG", "PNG"}), Element("b", chart.title),
                      Element("span", chart.caption, svg::Class("muted")),
                      R"(</figcaption><div class="drawing">)", svg::ChartElement(chart),
                      "</div></figure>\n");
}

std::string List(const DocumentSection& section) {
  std::string items;
  for (const std::string& note : section.notes) items += Element("li", note);
  for (const auto& [text, address] : section.links) {
    absl::StrAppend(
        &items, "<li>",
        address.empty() ? EscapeXml(text) : Element("a", text, Attribute("href", address)),
        "</li>");
  }
  return items.empty() ? "" : absl::StrCat("<ul>", items, "</ul>\n");
}

std::string ListingBox(const Listing& listing) {
  std::string lines;
  for (const std::string_view line : absl::StrSplit(PrintableLines(listing.text), '\n')) {
    absl::StrAppend(&lines, EscapeXml(line), "\n");
  }
  return absl::StrCat(R"(<div class="listing">)", SaveButtons({listing.name}), "<pre>", lines,
                      "</pre></div>\n");
}

}  // namespace

std::string Element(std::string_view tag, std::string_view text, std::string_view attributes) {
  return absl::StrCat("<", tag, attributes, ">", EscapeXml(text), "</", tag, ">");
}

// In JSON "<" occurs only inside strings, where its escape cannot end the script element.
std::string Data(std::string_view attributes, const Json& value) {
  return absl::StrCat(R"(<script type="application/json")", attributes, ">",
                      absl::StrReplaceAll(value.Compact(), {{"<", "\\u003c"}}), "</script>\n");
}

std::string SectionBody(const DocumentSection& section, std::string_view id) {
  std::string out;
  for (const std::string& paragraph : section.paragraphs) out += Element("p", paragraph);
  if (!section.table.rows.empty()) out += Table(section.table, id);
  out += List(section);
  if (!section.command.empty()) out += Element("pre", section.command);
  if (!section.listing.text.empty()) out += ListingBox(section.listing);
  if (section.charts.empty()) return out;
  out += R"(<div class="figures">)";
  for (const Chart& chart : section.charts) out += Figure(chart);
  return out + "</div>\n";
}

}  // namespace ablate::html
