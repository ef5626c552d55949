#ifndef RESULTS_DOCUMENT_PICTURES_H_
#define RESULTS_DOCUMENT_PICTURES_H_

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "results/document/document.h"

namespace ablate {

// A heat map, which only has this form: {x, y, columns, values: [row after row]}.
inline constexpr std::string_view kMatrixChart = "matrix";

// The charts of one kind, side by side as an SVG file; empty if there are none. The kinds are
// "lines", "scatter" and kMatrixChart.
std::string PictureOf(std::span<const Chart> charts, std::string_view kind);

// Writes STEM.html, and STEM.md with pictures of its charts under pictures/.
absl::Status WritePages(Document document, const std::string& folder, std::string_view stem);

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_PICTURES_H_
