#ifndef RESULTS_DOCUMENT_LATEX_TEXT_H_
#define RESULTS_DOCUMENT_LATEX_TEXT_H_

#include <string>
#include <string_view>

namespace ablate {

// Text that compiles with any engine and font encoding. A long word may break anywhere. A character
// that the font lacks becomes its code point, by \ablatechar{character}{hexadecimal code}.
std::string EscapeLatex(std::string_view text);

// In points, at 8 pt in Computer Modern. It errs on the wide side.
double LatexWidth(std::string_view text);

inline constexpr double kLongestLatexWord = 110;  // in such points

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_LATEX_TEXT_H_
