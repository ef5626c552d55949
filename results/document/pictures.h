#ifndef RESULTS_DOCUMENT_PICTURES_H_
#define RESULTS_DOCUMENT_PICTURES_H_

#include <map>
#include <string>
#include <string_view>

#include "results/document/document.h"

namespace ablate {

// STEM.html, and STEM.md with its charts as SVG files under pictures/, by name.
std::map<std::string, std::string> RenderPages(Document document, std::string_view stem);

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_PICTURES_H_
