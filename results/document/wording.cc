#include "results/document/wording.h"

#include <unicode/uchar.h>
#include <unicode/utf.h>

#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text_encoding.h"

namespace ablate {

std::string FormatFixed(double value, int decimals) {
  if (std::abs(value) >= 1e5) return absl::StrFormat("%.1e", value);
  return absl::StrFormat("%.*f", decimals, value);
}

std::string FormatSigned(double value, int decimals) {
  return absl::StrCat(value < 0 ? "-" : "+", FormatFixed(std::abs(value), decimals));
}

std::string FormatPrefixed(double value) {
  constexpr std::array<std::string_view, 7> kPrefixes = {"", "k", "M", "G", "T", "P", "E"};
  size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  const int decimals = (value < 99.95 ? 1 : 0) + (value < 9.995 ? 1 : 0);
  return absl::StrCat(FormatFixed(value, decimals), kPrefixes[prefix]);
}

std::string FormatChange(double ratio) {
  const double percent = 100 * (ratio - 1);
  return FormatSigned(percent, std::abs(percent) < 9.95 ? 1 : 0) + "%";
}

std::string FormatP(double p) { return p < 0.001 ? "<0.001" : FormatFixed(p, 3); }

std::string Counted(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string ListInProse(std::span<const std::string> items) {
  constexpr size_t kMaxNamed = 6;
  if (items.size() < 2) return items.empty() ? "" : items.front();
  if (items.size() > kMaxNamed + 1) {
    return absl::StrCat(absl::StrJoin(items.first(kMaxNamed), ", "), " and ",
                        items.size() - kMaxNamed, " more");
  }
  return absl::StrCat(absl::StrJoin(items.first(items.size() - 1), ", "), " and ", items.back());
}

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const std::string_view before = text;
    const UChar32 code = TakeCodePoint(text);
    const bool shows = code >= 0 && u_iscntrl(code) == 0 && !U_IS_UNICODE_NONCHAR(code);
    printable += shows ? before.substr(0, before.size() - text.size()) : " ";
  }
  return printable;
}

std::string PrintableLines(std::string_view text) {
  return absl::StrJoin(absl::StrSplit(absl::StripTrailingAsciiWhitespace(text), '\n'), "\n",
                       [](std::string* out, std::string_view line) { *out += Printable(line); });
}

std::string EscapeXml(std::string_view text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::vector<std::string_view> CodePoints(std::string_view text) {
  std::vector<std::string_view> points;
  while (!text.empty()) {
    const std::string_view before = text;
    TakeCodePoint(text);
    points.push_back(before.substr(0, before.size() - text.size()));
  }
  return points;
}

int64_t DisplayWidth(std::string_view text) {
  int64_t width = 0;
  while (!text.empty()) {
    const UChar32 code = TakeCodePoint(text);
    if (u_charType(code) == U_NON_SPACING_MARK) continue;
    const int32_t kind = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
    width += kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
  }
  return width;
}

}  // namespace ablate
