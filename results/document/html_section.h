#ifndef RESULTS_DOCUMENT_HTML_SECTION_H_
#define RESULTS_DOCUMENT_HTML_SECTION_H_

#include <string>
#include <string_view>

#include "base/json.h"
#include "results/document/document.h"

namespace ablate::html {

// <tag attributes>text</tag>, with `text` escaped.
std::string Element(std::string_view tag, std::string_view text, std::string_view attributes = "");

// A value for the page's scripts to read.
std::string Data(std::string_view attributes, const Json& value);

// All of a section but its title. With an `id`, its table can be sorted and saved.
std::string SectionBody(const DocumentSection& section, std::string_view id);

}  // namespace ablate::html

#endif  // RESULTS_DOCUMENT_HTML_SECTION_H_
