// Renders a document for the terminal.

#include <algorithm>
#include <array>
#include <numeric>
#include <ranges>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "results/document/document.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

constexpr int64_t kColumns = 100;
constexpr int64_t kNarrowestText = 14;
constexpr int64_t kNarrowestName = 20;  // in the first column
constexpr std::string_view kBold = "1";
constexpr std::array<std::string_view, 5> kToneCodes = {"", "32", "31", "2", ""};

// Breaks at spaces, and inside a word only if it is longer than a line.
std::vector<std::string> Wrap(std::string_view text, int64_t width) {
  const std::string printable = Printable(text);
  if (DisplayWidth(printable) <= width) return {printable};
  std::vector<std::string> lines(1);
  int64_t used = 0;
  const auto append = [&](std::string_view piece) {
    if (used > 0 && used + DisplayWidth(piece) > width) {
      lines.emplace_back();
      used = 0;
    }
    if (used == 0 && piece.starts_with(' ')) piece.remove_prefix(1);
    lines.back() += piece;
    used += DisplayWidth(piece);
  };
  for (const std::string_view word : absl::StrSplit(printable, ' ', absl::SkipEmpty())) {
    const std::string spaced = absl::StrCat(" ", word);
    if (DisplayWidth(word) <= width) {
      append(spaced);
    } else {
      for (const std::string_view point : CodePoints(spaced)) append(point);
    }
  }
  return lines;
}

struct Fit {
  std::vector<int64_t> widths;
  size_t narrow_gaps = 0;  // so many of the last gaps are one space, and not two

  int64_t Span() const {
    return std::accumulate(widths.begin(), widths.end(), 2 * (std::ssize(widths) - 1)) -
           static_cast<int64_t>(narrow_gaps);
  }
};

// Narrower gaps if they are enough, and otherwise narrower text. Numbers are never broken.
Fit FitColumns(const DocumentTable& table) {
  Fit fit;
  std::vector<int64_t>& widths = fit.widths;
  for (size_t i = 0; i < table.columns.size(); ++i) {
    int64_t width = DisplayWidth(table.columns[i].title);
    for (const std::vector<TableCell>& row : table.rows)
      width = std::max(width, i < row.size() ? DisplayWidth(row[i].text) : 0);
    widths.push_back(std::min(width, kColumns - (i == 0 ? 0 : kNarrowestName + 2)));
  }
  const auto spare = [&](size_t i) {
    return table.columns[i].numeric ? 0 : widths[i] - (i == 0 ? kNarrowestName : kNarrowestText);
  };
  const bool gaps_suffice = fit.Span() - kColumns < std::ssize(widths);
  while (!gaps_suffice && fit.Span() > kColumns) {
    const size_t widest = std::ranges::max(std::views::iota(size_t{0}, widths.size()), {}, spare);
    if (spare(widest) <= 0) break;
    --widths[widest];
  }
  while (fit.Span() > kColumns && fit.narrow_gaps + 1 < widths.size()) ++fit.narrow_gaps;
  return fit;
}

// The first column, and those from `first` up to `last`.
DocumentTable Columns(DocumentTable table, size_t first, size_t last) {
  const auto keep = [&](auto& cells) {
    cells.resize(last);
    cells.erase(cells.begin() + 1, cells.begin() + static_cast<int64_t>(first));
  };
  keep(table.columns);
  for (std::vector<TableCell>& row : table.rows) keep(row);
  return table;
}

class TextWriter {
 public:
  explicit TextWriter(bool colour) : colour_(colour) {}

  void Title(std::string_view title) {
    for (const std::string& line : Wrap(title, kColumns)) Line(Styled(line, kBold));
  }

  void Lead(const std::vector<std::string>& paragraphs) {
    for (const std::string& paragraph : paragraphs) {
      Line("");
      for (const std::string& line : Wrap(paragraph, kColumns)) {
        Line(Styled(line, &paragraph == paragraphs.data() ? kBold : ""));
      }
    }
  }

  void Section(const DocumentSection& section) {
    Line("");
    Title(section.title);
    for (const std::string& paragraph : section.paragraphs) {
      Line(absl::StrJoin(Wrap(paragraph, kColumns), "\n"));
    }
    if (!section.table.rows.empty()) Table(section.table);
    for (const std::string& note : section.notes) {
      Line("- " + absl::StrJoin(Wrap(note, kColumns - 2), "\n  "));
    }
    if (!section.command.empty()) Command(Printable(section.command));
  }

  const std::string& text() const { return text_; }

 private:
  void Line(std::string_view line) {
    absl::StrAppend(&text_, absl::StripTrailingAsciiWhitespace(line), "\n");
  }

  std::string Styled(std::string_view text, std::string_view code) const {
    if (!colour_ || code.empty()) return std::string(text);
    return absl::StrCat("\x1b[", code, "m", text, "\x1b[0m");
  }

  // A shell drops a backslash with its line end, even inside a word, but not inside single quotes:
  // there the quotes are closed and opened again.
  void Command(std::string_view command) {
    std::string line = "    ";
    bool quoted = false;
    bool escaped = false;
    for (const std::string_view point : CodePoints(command)) {
      if (DisplayWidth(line) >= kColumns - 5 && !escaped) {
        Line(line + (quoted ? "'\\" : "\\"));
        line = quoted ? "'" : "";
      }
      line += point;
      if (point == "'" && !escaped) quoted = !quoted;
      escaped = !quoted && !escaped && point == "\\";
    }
    Line(line);
  }

  void Row(const DocumentTable& table, const Fit& fit, std::vector<TableCell> cells) {
    const std::vector<int64_t>& widths = fit.widths;
    // A long name gets a line of its own, so that it stays in one piece.
    if (DisplayWidth(cells.front().text) > widths.front()) {
      Line(absl::StrJoin(Wrap(std::exchange(cells.front().text, ""), kColumns), "\n"));
    }
    std::vector<std::vector<std::string>> wrapped;
    size_t height = 0;
    for (size_t i = 0; i < cells.size(); ++i) {
      height = std::max(height, wrapped.emplace_back(Wrap(cells[i].text, widths[i])).size());
    }
    for (size_t line = 0; line < height; ++line) {
      std::string parts;
      for (size_t i = 0; i < cells.size(); ++i) {
        const std::string text = line < wrapped[i].size() ? wrapped[i][line] : "";
        const std::string padding(std::max<int64_t>(0, widths[i] - DisplayWidth(text)), ' ');
        const std::string styled = Styled(text, kToneCodes[static_cast<size_t>(cells[i].tone)]);
        absl::StrAppend(&parts, table.columns[i].numeric ? padding + styled : styled + padding,
                        i + 1 + fit.narrow_gaps < cells.size() ? "  " : " ");
      }
      Line(parts);
    }
  }

  // A table that cannot fit goes on below, with its first column again.
  void Table(const DocumentTable& whole) {
    size_t count = whole.columns.size();
    while (count > 2 && FitColumns(Columns(whole, 1, count)).Span() > kColumns) --count;
    const DocumentTable table = Columns(whole, 1, count);
    const Fit fit = FitColumns(table);
    std::vector<TableCell> titles;
    titles.reserve(table.columns.size());
    for (const TableColumn& column : table.columns) titles.push_back({column.title});
    Line("");
    Row(table, fit, titles);
    Line(std::string(fit.Span(), '-'));
    for (const std::vector<TableCell>& row : table.rows) Row(table, fit, row);
    if (count < whole.columns.size()) Table(Columns(whole, count, whole.columns.size()));
  }

  bool colour_;
  std::string text_;
};

}  // namespace

std::string RenderText(const Document& document, bool colour) {
  TextWriter writer(colour);
  writer.Title(document.title);
  writer.Lead(document.lead);
  for (const DocumentSection& section : document.sections) writer.Section(section);
  return writer.text();
}

}  // namespace ablate
