// Renders a document's tables for LaTeX.

#include <algorithm>
#include <map>
#include <span>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "results/document/document.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

constexpr size_t kRowsPerPage = 42;

// \@onlypreamble turns into \@notprerr at \begin{document}, which tells \input from a main file.
// \ablatechar prints "?" for a character that pdfLaTeX has no glyph for, where it would stop.
constexpr std::string_view kOpening =
    R"(% Compile this file, or \input it in a document that loads booktabs and graphicx.
\makeatletter
\ifx\@onlypreamble\@notprerr
  \def\ablateend{}
\else
  \documentclass{article}
  \usepackage[margin=2cm]{geometry}
  \usepackage{booktabs}
  \usepackage{graphicx}
  \def\ablateend{\end{document}}
  \begin{document}
\fi
\makeatother
\providecommand{\ablatechar}[1]{\ifdefined\Umathcode#1\else
  \ifcsname u8:\detokenize{#1}\endcsname#1\else?\fi\fi}
\providecommand{\ablatefit}[1]{\sbox0{#1}%
  \ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}
)";

std::string EscapeLatex(std::string_view raw) {
  static const std::map<std::string_view, std::string_view> kCommands = {
      {"\\", "\\textbackslash{}"},
      {"~", "\\textasciitilde{}"},
      {"^", "\\textasciicircum{}"},
      {"<", "\\textless{}"},
      {">", "\\textgreater{}"},
      {"|", "\\textbar{}"},
      {"[", "{[}"},
      {"]", "{]}"},
      {"*", "{*}"},
      {"±", "$\\pm$"},
      {"×", "$\\times$"},
      {"†", "\\dag{}"},
      {"§", "\\S{}"},
      {"‡", "\\ddag{}"}};
  const std::string text = Printable(raw);
  std::string escaped;
  for (const std::string_view point : CodePoints(text)) {
    if (const auto command = kCommands.find(point); command != kCommands.end()) {
      escaped += command->second;
    } else if (point.size() > 1) {
      absl::StrAppend(&escaped, "\\ablatechar{", point, "}");
    } else {
      absl::StrAppend(&escaped, absl::StrContains("#$%&_{}", point) ? "\\" : "", point);
    }
  }
  return escaped;
}

std::string FormatCell(const TableCell& cell, const TableColumn& column) {
  const std::string text = EscapeLatex(cell.text);
  const std::string set = column.numeric ? absl::StrReplaceAll(text, {{"-", "$-$"}}) : text;
  return cell.tone == Tone::kGood ? absl::StrCat("\\textbf{", set, "}") : set;
}

// A float cannot break across pages, so a long table becomes several.
void AppendFloats(const DocumentSection& section, std::string& out) {
  const std::vector<std::string> lines = LatexTabular(section.table);
  const auto rows = std::span(lines).subspan(1, section.table.rows.size());
  for (size_t first = 0; first < rows.size(); first += kRowsPerPage) {
    const std::string caption =
        first == 0 ? absl::StrJoin(section.paragraphs, " ") : std::string("Continued.");
    absl::StrAppend(&out, "\n\\begin{table}[htbp]\n\\centering\\small\n\\caption{",
                    EscapeLatex(section.title), ". ", EscapeLatex(caption), "}\\smallskip\n");
    const auto page = rows.subspan(first, std::min(kRowsPerPage, rows.size() - first));
    absl::StrAppend(&out, "\\ablatefit{", lines.front(), "\n", absl::StrJoin(page, "\n"), "\n",
                    lines.back(), "}\n");
    if (first + kRowsPerPage >= rows.size() && !section.notes.empty()) {
      absl::StrAppend(&out, "\\par\\smallskip\\raggedright\\footnotesize ",
                      EscapeLatex(absl::StrJoin(section.notes, " ")), "\n");
    }
    out += "\\end{table}\n";
  }
}

}  // namespace

std::vector<std::string> LatexTabular(const DocumentTable& table) {
  std::string alignment;
  std::vector<std::string> titles;
  for (const TableColumn& column : table.columns) {
    alignment += column.numeric ? 'r' : 'l';
    titles.push_back(EscapeLatex(column.title));
  }
  std::vector<std::string> lines = {absl::StrCat("\\begin{tabular}{", alignment, "}\n\\toprule\n",
                                                 absl::StrJoin(titles, " & "), " \\\\\n\\midrule")};
  for (const std::vector<TableCell>& row : table.rows) {
    std::vector<std::string> cells;
    cells.reserve(row.size());
    for (size_t i = 0; i < row.size(); ++i) cells.push_back(FormatCell(row[i], table.columns[i]));
    lines.push_back(absl::StrJoin(cells, " & ") + " \\\\");
  }
  lines.emplace_back("\\bottomrule\n\\end{tabular}");
  return lines;
}

std::string RenderLatex(const Document& document) {
  std::string out(kOpening);
  for (const DocumentSection& section : document.sections) AppendFloats(section, out);
  return out + "\n\\ablateend\n";
}

}  // namespace ablate
