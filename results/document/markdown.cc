// Renders a document as GitHub's Markdown.

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "results/document/document.h"
#include "results/document/wording.h"

namespace ablate {
namespace {

// Only what would become markup is escaped, so that the source reads well too.
std::string EscapeMarkdown(std::string_view raw) {
  const std::string text = absl::StrCat(" ", Printable(raw), " ");
  std::string escaped;
  for (size_t i = 1; i + 1 < text.size(); ++i) {
    const char c = text[i];
    const bool inside_word = absl::ascii_isalnum(text[i - 1]) && absl::ascii_isalnum(text[i + 1]);
    if (c == '<' || c == '&') {
      escaped += c == '<' ? "&lt;" : "&amp;";
      continue;
    }
    if (absl::StrContains("\\`*|~$#", c) || (c == '_' && !inside_word) ||
        (c == ']' && absl::StrContains("([:", text[i + 1]))) {
      escaped += '\\';
    }
    escaped += c;
  }
  return escaped;
}

// At the start of a line, "- x", "> x" and "1. x" would open a block.
std::string EscapeLine(std::string_view raw) {
  std::string text = EscapeMarkdown(absl::StripLeadingAsciiWhitespace(raw));
  const size_t first = text.find_first_not_of("0123456789");
  if (first != std::string::npos && absl::StrContains(first == 0 ? "-+>=" : ".)", text[first])) {
    text.insert(first, "\\");
  }
  return text;
}

void AppendTable(const DocumentTable& table, std::string& out) {
  out += "\n|";
  for (const TableColumn& column : table.columns)
    absl::StrAppend(&out, " ", EscapeMarkdown(column.title), " |");
  out += "\n|";
  for (const TableColumn& column : table.columns) out += column.numeric ? "--:|" : ":--|";
  for (const std::vector<TableCell>& row : table.rows) {
    out += "\n|";
    for (const TableCell& cell : row) {
      const char* mark = cell.tone == Tone::kGood || cell.tone == Tone::kBad ? "**" : "";
      absl::StrAppend(&out, " ", mark, EscapeMarkdown(cell.text), mark, " |");
    }
  }
  out += "\n";
}

void AppendCode(std::string_view language, std::string_view code, std::string& out) {
  const std::string fence(3 + std::ranges::count(code, '`'), '`');
  absl::StrAppend(&out, "\n", fence, language, "\n", code, "\n", fence, "\n");
}

}  // namespace

std::string RenderMarkdown(const Document& document) {
  std::string out = absl::StrCat("# ", EscapeMarkdown(document.title), "\n");
  for (const std::string& paragraph : document.lead) {
    const char* mark = &paragraph == document.lead.data() ? "**" : "";
    absl::StrAppend(&out, "\n", mark, EscapeLine(paragraph), mark, "\n");
  }
  for (const DocumentSection& section : document.sections) {
    absl::StrAppend(&out, section.minor ? "\n### " : "\n## ", EscapeMarkdown(section.title), "\n");
    for (const std::string& paragraph : section.paragraphs) {
      absl::StrAppend(&out, "\n", EscapeLine(paragraph), "\n");
    }
    if (!section.table.rows.empty()) AppendTable(section.table, out);
    if (!section.notes.empty()) out += "\n";
    for (const std::string& note : section.notes)
      absl::StrAppend(&out, "- ", EscapeLine(note), "\n");
    if (!section.command.empty()) AppendCode("sh", Printable(section.command), out);
    if (const Listing& listing = section.listing; !listing.text.empty()) {
      AppendCode(listing.name.substr(listing.name.rfind('.') + 1), PrintableLines(listing.text),
                 out);
    }
    for (const std::string& picture : section.pictures) {
      absl::StrAppend(&out, "\n![", EscapeMarkdown(section.title), "](", picture, ")\n");
    }
  }
  return out;
}

}  // namespace ablate
