#ifndef RESULTS_DOCUMENT_LATEX_H_
#define RESULTS_DOCUMENT_LATEX_H_

#include <cstdint>
#include <string>
#include <vector>

#include "results/document/document.h"

namespace ablate {

// A section's table with its caption and notes, in the pieces from which floats are joined. The
// page's save.js joins them as RenderLatex does, but of the rows that it shows.
struct LatexTable {
  // As many columns as fit side by side. Each panel repeats the first column.
  struct Panel {
    std::string head;
    int64_t head_lines = 0;
    std::vector<std::string> rows;
    std::vector<int64_t> row_lines;
  };

  std::string definitions;  // of the commands that the rest uses; it needs no package
  std::string opening;
  std::vector<Panel> panels;
  std::string foot;        // of each panel
  std::string next_float;  // goes where the panels would pass `max_lines`
  int64_t max_lines = 0;
  std::string ending;
};

// `width` is that of the text, in points.
LatexTable LatexOf(const DocumentSection& section, double width);

inline constexpr double kArticleWidth = 345;

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_LATEX_H_
