#include "results/document/charts/svg.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "results/document/charts/short_names.h"
#include "results/document/wording.h"

namespace ablate::svg {
namespace {

constexpr double kLegendLine = 18;

std::string Pixels(double value) { return absl::StrCat(std::round(10 * value) / 10 + 0.0); }

std::string Number(std::string_view name, double value) {
  return absl::StrCat(" ", name, "=\"", Pixels(value), "\"");
}

}  // namespace

std::string Drawing::Element(std::string_view attributes) const {
  return absl::StrCat("<svg class=\"chart\"", Number("width", width), Number("height", height),
                      " viewBox=\"0 0 ", Pixels(width), " ", Pixels(height), "\" data-plot=\"",
                      Pixels(plot.low), " ", Pixels(plot.high), "\"", attributes, ">\n", body,
                      "</svg>\n");
}

std::string Attribute(std::string_view name, std::string_view text) {
  return absl::StrCat(" ", name, "=\"", EscapeXml(text), "\"");
}

std::string Attribute(std::string_view name, std::span<const std::string> lines) {
  if (lines.empty()) return "";
  const auto escape = [](std::string* out, const std::string& line) { *out += EscapeXml(line); };
  return absl::StrCat(" ", name, "=\"", absl::StrJoin(lines, "\t", escape), "\"");
}

std::string Class(std::string_view names) { return absl::StrCat(" class=\"", names, "\""); }

std::string Group(std::string_view attributes, std::string_view body) {
  return absl::StrCat("<g", attributes, ">", body, "</g>\n");
}

std::string Translation(double x, double y) {
  return absl::StrCat(" transform=\"translate(", Pixels(x), " ", Pixels(y), ")\"");
}

std::string Path(std::string_view steps, std::string_view attributes) {
  return steps.empty() ? "" : absl::StrCat("<path", attributes, " d=\"", steps, "\"/>");
}

std::string Step(char command, double x, double y) {
  return absl::StrCat(std::string_view(&command, 1), Pixels(x), " ", Pixels(y));
}

std::string Line(double x1, double y1, double x2, double y2, std::string_view attributes) {
  return Path(Step('M', x1, y1) + Step('L', x2, y2), attributes);
}

std::string Circle(double x, double y, double radius, std::string_view attributes) {
  return absl::StrCat("<circle", Number("cx", x), Number("cy", y), Number("r", radius), attributes,
                      "/>");
}

std::string Rect(chart::Range x, chart::Range y, std::string_view attributes) {
  return absl::StrCat("<rect", Number("x", x.low), Number("y", y.low),
                      Number("width", x.high - x.low), Number("height", y.high - y.low), attributes,
                      "/>");
}

std::string Text(double x, double y, std::string_view attributes, std::string_view text) {
  return absl::StrCat("<text", Number("x", x), Number("y", y + 4), attributes, ">", EscapeXml(text),
                      "</text>");
}

std::string FittedText(double x, double y, std::string_view attributes, const chart::Forms& forms,
                       chart::Range room) {
  if (forms.empty()) return "";
  const double width = room.high - room.low;
  const auto fitting =
      std::ranges::find_if(forms, [&](const auto& form) { return TextWidth(form) <= width; });
  return Text(
      x, y,
      absl::StrCat(attributes, Attribute("data-forms", forms), " data-room=\"", Pixels(room.low),
                   " ", Pixels(room.high), "\""),
      fitting != forms.end() ? *fitting : ShortNames({forms.back()}).Within(forms.back(), width));
}

// Of DejaVu Sans, the widest of the usual fonts, at 12 px.
double TextWidth(std::string_view text) {
  double width = 0;
  for (const std::string_view point : CodePoints(text)) {
    width += point.size() > 1 ? 2 + 7 * static_cast<double>(DisplayWidth(point))
             : absl::StrContains("mwMW%+=<>#@", point) ? 11
             : absl::ascii_isupper(point[0])           ? 8.6
             : absl::StrContains(" .,:;'|ijl", point)  ? 3.8
             : absl::StrContains("frt-[]()/!", point)  ? 4.8
             : absl::StrContains("_*csz", point)       ? 6.5
                                                       : 7.6;
  }
  return width;
}

void AddLegend(std::span<const LegendEntry> entries, Drawing& drawing) {
  if (entries.empty()) return;
  const ShortNames names(entries, &LegendEntry::text);
  std::string items;
  double x = 0;
  double y = kLegendLine / 2;
  for (const LegendEntry& entry : entries) {
    const std::string& text = names.Within(entry.text, 300);
    const double width = entry.classes == "faint" ? 0 : 30 + TextWidth(text);
    if (x + width > drawing.width) {
      x = 0;
      y += kLegendLine;
    }
    items += Group(absl::StrCat(Class("key " + entry.classes), Translation(x, y),
                                entry.is_subject ? Attribute("data-subject", entry.text) : ""),
                   entry.dotted ? Circle(6, 0, 4.5) + Text(15, 0, Class("plain"), text)
                                : Text(0, 0, "", text));
    x += width;
  }
  drawing.body += Group(Class("legend") + Translation(0, drawing.height), items);
  drawing.height += y + kLegendLine / 2;
}

}  // namespace ablate::svg
