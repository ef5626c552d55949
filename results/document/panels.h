#ifndef RESULTS_DOCUMENT_PANELS_H_
#define RESULTS_DOCUMENT_PANELS_H_

#include <map>
#include <string>

#include "results/document/document.h"

// One chart as SVG, from the data that charts.js describes.
namespace ablate::svg {

struct Box {
  double left, top, width, height;
};

// For each variant, the attributes of its line.
using LineStyles = std::map<std::string, std::string>;

std::string LinesPanel(const Chart& chart, const LineStyles& styles, const Box& box);
std::string ScatterPanel(const Chart& chart, const Box& box);
std::string MatrixPanel(const Chart& chart, const Box& box);

}  // namespace ablate::svg

#endif  // RESULTS_DOCUMENT_PANELS_H_
