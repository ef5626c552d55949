#ifndef RESULTS_DOCUMENT_SVG_H_
#define RESULTS_DOCUMENT_SVG_H_

#include <cstddef>
#include <string>
#include <string_view>

// The parts of pictures that need no script, which a README can show. Texts are escaped, and
// `attributes` are not.
namespace ablate::svg {

inline constexpr double kWidth = 880;

// A whole file, in light and dark colours. Its classes are "axis", "grid", "band" and the verdicts.
std::string Picture(double height, std::string_view body);

// `y` is the middle of the letters.
std::string Text(double x, double y, std::string_view attributes, std::string_view text);
std::string Line(double x1, double y1, double x2, double y2, std::string_view attributes);

// At most `most` characters.
std::string Shortened(std::string_view text, size_t most);

}  // namespace ablate::svg

#endif  // RESULTS_DOCUMENT_SVG_H_
