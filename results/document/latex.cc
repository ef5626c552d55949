#include "results/document/latex.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "results/document/latex_text.h"

namespace ablate {
namespace {

// In points, and in lines of 9.5 pt, of which an article's page has 57.
constexpr double kFileTextWidth = 500;
constexpr double kColumnGap = 8;
constexpr double kWidestName = 130;
constexpr double kBoldFactor = 1.16;
constexpr int64_t kLinesInFloat = 52;
constexpr int64_t kMaxNoteLines = 18;  // longer notes follow the float
constexpr int64_t kRuleLines = 2;
constexpr int kMaxWaitingFloats = 12;

// \@onlypreamble turns into \@notprerr at \begin{document}, which tells \input from a main file.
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
)";

constexpr std::string_view kDefinitions =
    R"(% It uses booktabs if that is loaded, and graphicx to shrink to a narrow column.
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}
\protected\def\ablatechar#1#2{\ifnum\ifdefined\Umathcode\iffontchar\font"#2 1\else0\fi\else0\fi=1 #1\else U+#2\fi}
\providecommand{\ablatefit}[1]{\sbox0{#1}\ifdefined\resizebox
  \ifdim\wd0>\linewidth\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0\par\smallskip}
)";

constexpr std::string_view kSmallType = R"(\fontsize{8}{9.5}\selectfont)";

// Ragged lines are not full.
int64_t LinesOf(std::string_view text, double width, double scale = 1) {
  const double natural = scale * LatexWidth(text);
  return natural <= width ? 1 : 1 + static_cast<int64_t>(natural / (0.75 * width));
}

double ScaleOf(const TableCell& cell) { return cell.tone == Tone::kGood ? kBoldFactor : 1; }

// What is wider than its column is wrapped.
std::string FormatCell(const TableCell& cell, bool numeric, double width) {
  std::string text = EscapeLatex(cell.text);
  if (numeric) text = absl::StrReplaceAll(text, {{"-", "$-$"}, {"$-$", "$-$"}});
  if (cell.tone == Tone::kGood) text = absl::StrCat("\\textbf{", text, "}");
  if (LinesOf(cell.text, width, ScaleOf(cell)) == 1) return text;
  return absl::StrCat("\\parbox[t]{", std::floor(width), "pt}{\\raggedright ", text, "\\strut}");
}

std::vector<double> ColumnWidths(const DocumentTable& table, double width) {
  std::vector<double> widths;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    double widest = LatexWidth(table.columns[i].title);
    for (const std::vector<TableCell>& row : table.rows)
      widest = std::max(widest, ScaleOf(row[i]) * LatexWidth(row[i].text));
    widths.push_back(std::min(widest, i == 0 ? kWidestName : width - widths[0] - kColumnGap));
  }
  return widths;
}

LatexTable::Panel PanelOf(const DocumentTable& table, const std::vector<size_t>& columns,
                          const std::vector<double>& widths) {
  const auto line = [&](const std::vector<TableCell>& row, bool numbers, int64_t& lines) {
    return absl::StrJoin(
               columns, " & ",
               [&](std::string* out, size_t i) {
                 *out += FormatCell(row[i], numbers && table.columns[i].numeric, widths[i]);
                 lines = std::max(lines, LinesOf(row[i].text, widths[i], ScaleOf(row[i])));
               }) +
           " \\\\\n";
  };
  std::vector<TableCell> titles;
  titles.reserve(table.columns.size());
  for (const TableColumn& column : table.columns) titles.push_back({column.title});
  std::string alignment;
  for (const size_t i : columns) alignment += table.columns[i].numeric ? 'r' : 'l';
  LatexTable::Panel panel;
  panel.head = absl::StrCat("\\ablatefit{\\begin{tabular}{@{}", alignment, "@{}}\n\\toprule\n",
                            line(titles, false, panel.head_lines), "\\midrule\n");
  panel.head_lines += kRuleLines;
  for (const std::vector<TableCell>& row : table.rows)
    panel.rows.push_back(line(row, true, panel.row_lines.emplace_back()));
  return panel;
}

std::vector<LatexTable::Panel> PanelsOf(const DocumentTable& table, double width) {
  const std::vector<double> widths = ColumnWidths(table, width);
  std::vector<LatexTable::Panel> panels;
  for (size_t next = 1; next < widths.size() || panels.empty();) {
    std::vector<size_t> columns = {0};
    for (double used = widths[0]; next < widths.size(); columns.push_back(next++)) {
      used += kColumnGap + widths[next];
      if (used > width && columns.size() > 1) break;
    }
    panels.push_back(PanelOf(table, columns, widths));
  }
  return panels;
}

std::string FloatOpening(std::string_view caption) {
  return absl::StrCat("\\begin{table}[htbp]\n\\sloppy\\caption{", EscapeLatex(caption),
                      "}\\smallskip\n\\centering", kSmallType, "\\setlength{\\tabcolsep}{",
                      kColumnGap / 2, "pt}\n");
}

// A float cannot break across pages, so a long table becomes several.
std::string Joined(const LatexTable& table) {
  std::string out = table.opening;
  int64_t used = 0;
  for (const LatexTable::Panel& panel : table.panels) {
    const int64_t whole =
        std::accumulate(panel.row_lines.begin(), panel.row_lines.end(), panel.head_lines);
    for (size_t i = 0; i < panel.rows.size(); ++i) {
      const bool full = used > 0 && used + (i == 0 ? whole : panel.row_lines[i]) > table.max_lines;
      if (full) absl::StrAppend(&out, i == 0 ? "" : table.foot, table.next_float);
      if (full || i == 0) out += panel.head;
      used = (full ? 0 : used) + (full || i == 0 ? panel.head_lines : 0) + panel.row_lines[i];
      out += panel.rows[i];
    }
    out += table.foot;
  }
  return out + table.ending;
}

}  // namespace

LatexTable LatexOf(const DocumentSection& section, double width) {
  const std::string caption =
      absl::StrCat(section.title, ". ", absl::StrJoin(section.paragraphs, " "));
  const std::string notes = absl::StrJoin(section.notes, " ");
  const int64_t note_lines = LinesOf(notes, kArticleWidth);
  const bool notes_follow = note_lines > kMaxNoteLines;
  const std::string set_notes = notes.empty() ? ""
                                              : absl::StrCat("{\\raggedright", kSmallType, " ",
                                                             EscapeLatex(notes), "\\par}\n");
  return {
      .definitions = std::string(kDefinitions),
      .opening = FloatOpening(caption),
      .panels = PanelsOf(section.table, width),
      .foot = "\\bottomrule\n\\end{tabular}}\n",
      .next_float = "\\end{table}\n\\clearpage\n" + FloatOpening(section.title + ", continued."),
      .max_lines =
          kLinesInFloat - LinesOf(caption, kArticleWidth, 1.4) - (notes_follow ? 0 : note_lines),
      .ending =
          notes_follow ? "\\end{table}\n\\clearpage\n" + set_notes : set_notes + "\\end{table}\n"};
}

std::string RenderLatex(const Document& document) {
  std::string out = absl::StrCat(kOpening, kDefinitions);
  for (int count = 0; const DocumentSection& section : document.sections) {
    if (section.table.rows.empty()) continue;
    absl::StrAppend(&out, ++count % kMaxWaitingFloats == 0 ? "\n\\clearpage\n" : "\n",
                    Joined(LatexOf(section, kFileTextWidth)));
  }
  return out + "\n\\ablateend\n";
}

}  // namespace ablate
