#include "results/document/html_section.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "results/document/charts/draw.h"
#include "results/document/latex.h"
#include "results/document/wording.h"

namespace ablate::html {
namespace {

using svg::Attribute;

constexpr size_t kLongText = 26;

std::string SaveButtons(std::initializer_list<std::string_view> formats) {
  std::string buttons;
  for (const std::string_view format : formats) {
    buttons += Element("button", format, Attribute("data-save", format));
  }
  return absl::StrCat(R"(<div class="save"><span class="muted">Save</span>)", buttons, "</div>");
}

// A table that lacks room breaks its cells before their intervals, and long names anywhere.
std::string Cell(const TableCell& cell, const TableColumn& column, bool sortable) {
  std::string attributes = svg::Class(
      absl::StrCat(column.numeric ? "number" : "text", cell.tone == Tone::kPlain ? "" : " ",
                   cell.tone == Tone::kPlain ? "" : ToneClass(cell.tone),
                   !column.numeric && cell.text.size() > kLongText ? " long" : ""));
  const auto add = [&](std::string_view name, std::optional<double> number) {
    if (number && sortable) attributes += Attribute(name, Json(number).Compact());
  };
  add("data-order", cell.order);
  add("data-sd", cell.sd);
  if (cell.interval) {
    add("data-low", cell.interval->low);
    add("data-high", cell.interval->high);
  }
  const std::string_view text = cell.text;
  const size_t space = column.numeric ? std::min(text.find(" ["), text.find(" ±")) : text.npos;
  return absl::StrCat(
      "<td", attributes, Attribute("data-tip", cell.tip), ">", EscapeXml(text.substr(0, space)),
      space == text.npos ? "" : " " + Element("span", text.substr(space + 1)), "</td>");
}

Json LatexJson(const LatexTable& table) {
  Json::Array panels;
  for (const LatexTable::Panel& panel : table.panels) {
    panels.emplace_back(Json::Object{{"head", panel.head},
                                     {"headLines", panel.head_lines},
                                     {"rows", Json::ArrayOf(panel.rows)},
                                     {"rowLines", Json::ArrayOf(panel.row_lines)}});
  }
  return Json::Object{{"opening", table.definitions + table.opening},
                      {"panels", panels},
                      {"foot", table.foot},
                      {"nextFloat", table.next_float},
                      {"maxLines", table.max_lines},
                      {"ending", table.ending}};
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

std::string Table(const DocumentSection& section, std::string_view id) {
  DocumentSection shown = {.title = section.title,
                           .paragraphs = section.paragraphs,
                           .table = section.table,
                           .notes = section.notes};
  DocumentTable& table = shown.table;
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
      if (!cell.scope.empty()) out += Attribute("data-scope", cell.scope);
    }
    out += ">";
    for (size_t i = 0; i < row.size(); ++i) out += Cell(row[i], table.columns[i], sortable);
    out += "</tr>\n";
  }
  out = absl::StrCat(R"(<div class="scroll"><table>)", out, "</tbody></table></div>");
  if (!sortable) return out;
  return absl::StrCat(R"(<div class="table")", Attribute("data-id", id), ">", out,
                      R"(<p class="empty" hidden></p>)", SaveButtons({"CSV", "LaTeX"}),
                      Data("", LatexJson(LatexOf(shown, kArticleWidth))), "</div>\n");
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
  if (!section.table.rows.empty()) out += Table(section, id);
  out += List(section);
  if (!section.command.empty()) out += Element("pre", section.command);
  if (!section.listing.text.empty()) out += ListingBox(section.listing);
  if (section.charts.empty()) return out;
  out += R"(<div class="figures">)";
  for (const Chart& chart : section.charts) out += Figure(chart);
  return out + "</div>\n";
}

}  // namespace ablate::html
