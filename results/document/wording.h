#ifndef RESULTS_DOCUMENT_WORDING_H_
#define RESULTS_DOCUMENT_WORDING_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ablate {

std::string FormatFixed(double value, int decimals);   // "1.893", or "2.5e+07" if huge
std::string FormatSigned(double value, int decimals);  // "+0.012"
std::string FormatPrefixed(double value);              // three digits: "108k", "1.23G", "6.02"
std::string FormatChange(double ratio);                // "+12%" for 1.12
std::string FormatP(double p);                         // "0.032" or "<0.001"

std::string Counted(int64_t count, std::string_view noun);  // "1 seed", "3 seeds"
// "a", "a and b", "a, b and c", or the first few "and 12 more".
std::string ListInProse(std::span<const std::string> items);

// With every control character, line ends included, turned into a space.
std::string Printable(std::string_view text);
// The same for each line, less the white space at the end of the text.
std::string PrintableLines(std::string_view text);
// Printable, and safe in the text or a quoted attribute of HTML and SVG.
std::string EscapeXml(std::string_view text);

// Splits UTF-8 into code points.
std::vector<std::string_view> CodePoints(std::string_view text);
// In a terminal's columns.
int64_t DisplayWidth(std::string_view text);

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_WORDING_H_
