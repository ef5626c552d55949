#ifndef RESULTS_DOCUMENT_DOCUMENT_H_
#define RESULTS_DOCUMENT_DOCUMENT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"

namespace ablate {

// A document holds plain text only. Each renderer escapes all of it, so no name that a user chose
// can become markup.

enum class Tone : uint8_t { kPlain, kGood, kBad, kMuted };

struct TableCell {
  std::string text;
  std::optional<double> order;  // sorts the column in HTML, in place of the text
  Tone tone = Tone::kPlain;
};

struct TableColumn {
  std::string title;
  bool numeric = true;  // set flush right and never wrapped
};

struct DocumentTable {
  std::vector<TableColumn> columns;
  std::vector<std::vector<TableCell>> rows;

  void DropEmptyColumns();
};

// `kind` names a function in charts.js, which turns `data` into a Vega-Lite specification. For the
// kind "spec", `data` is that specification. Some kinds are drawn as pictures too: see pictures.h.
struct Chart {
  std::string title;
  std::string kind;
  Json data;
};

// Its parts appear in this order, and empty ones are left out.
struct DocumentSection {
  std::string title;
  bool minor = false;  // belongs to the section before it
  std::vector<std::string> paragraphs;
  DocumentTable table;
  std::vector<std::string> notes;  // a list
  std::string command;
  std::vector<std::string> pictures;  // Markdown only: paths of files, from the document's folder
  std::vector<Chart> charts;          // HTML only
};

struct Document {
  std::string title;
  std::vector<DocumentSection> sections;
};

std::string RenderText(const Document& document, bool colour);  // within 100 columns
std::string RenderMarkdown(const Document& document);
// The tables alone, for booktabs. The file compiles by itself and can be \input as well.
std::string RenderLatex(const Document& document);
// One page that holds its scripts and needs no network.
std::string RenderHtml(const Document& document);

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_DOCUMENT_H_
