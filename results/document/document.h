#ifndef RESULTS_DOCUMENT_DOCUMENT_H_
#define RESULTS_DOCUMENT_DOCUMENT_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/document/charts/chart.h"
#include "results/document/tone.h"

namespace ablate {

// A document holds plain text only. Each renderer escapes all of it, so no name that a user chose
// can become markup.

struct TableCell {
  std::string text;
  std::optional<double> order;  // sorts the column in HTML, in place of the text
  Tone tone = Tone::kPlain;
  std::vector<std::string> tip;  // HTML only: the lines of a tooltip
  std::string subject;           // HTML only: what its row is about
  std::string scope;             // HTML only: that of the subject, if it is not the section's
  // HTML only: with `order`, they make the numeric columns of a saved table.
  std::optional<double> sd;
  std::optional<chart::Range> interval;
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

struct Link {
  std::string text;
  std::string address;  // ours, never a user's; without one it is plain text
};

// A file to copy or save.
struct Listing {
  std::string name;
  std::string text;
};

// Its parts appear in this order, and empty ones are left out.
struct DocumentSection {
  std::string title;
  bool minor = false;  // belongs to the section before it
  std::vector<std::string> paragraphs;
  DocumentTable table;
  std::vector<std::string> notes;  // a list
  std::vector<Link> links;         // HTML only
  std::string command;
  Listing listing;                    // HTML and Markdown only
  std::vector<std::string> pictures;  // Markdown only: paths of files, from the document's folder
  std::vector<Chart> charts;          // HTML only

  // HTML only.
  std::string scope;    // of the subjects in its table and charts; empty for any
  std::string summary;  // beside the title
  bool folded = false;
};

// What rows and marks are about, such as a variant. The page filters by these, and opens their
// details. One name may stand in several scopes, such as the tasks.
struct Subject {
  std::string scope;
  std::string name;
  bool pinned = false;                           // no filter hides it
  std::multimap<std::string, std::string> tags;  // by facet
  std::vector<std::string> aliases;              // words that find it, as does the start of one
  std::vector<DocumentSection> details;
};

// A group of the filter's switches.
struct Facet {
  std::string name;
  std::vector<chart::KeyEntry> tags;
};

struct Document {
  std::string title;
  std::vector<DocumentSection> sections;
  std::vector<std::string> lead;  // paragraphs above all sections; the first stands out

  // HTML only.
  std::string subtitle;
  std::string subject_noun;  // "variant"
  std::vector<Subject> subjects;
  std::vector<Facet> facets;
  std::vector<std::string> keywords;  // such as commits: each finds only subjects with that alias
};

std::string RenderText(const Document& document, bool colour);  // within 100 columns
std::string RenderMarkdown(const Document& document);
// The tables alone, for booktabs. The file compiles by itself and can be \input as well.
std::string RenderLatex(const Document& document);
// One page that holds its scripts and needs no network.
std::string RenderHtml(const Document& document);

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_DOCUMENT_H_
