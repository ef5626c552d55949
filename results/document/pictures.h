#ifndef RESULTS_DOCUMENT_PICTURES_H_
#define RESULTS_DOCUMENT_PICTURES_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "results/document/document.h"

namespace ablate {

// Writes STEM.html, and STEM.md with its charts as SVG files under pictures/.
absl::Status WritePages(Document document, const std::string& folder, std::string_view stem);

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_PICTURES_H_
