#ifndef RESULTS_DOCUMENT_CHARTS_SVG_H_
#define RESULTS_DOCUMENT_CHARTS_SVG_H_

#include <span>
#include <string>
#include <string_view>

#include "results/document/charts/chart.h"

// The parts of a drawing. Texts are escaped, and `attributes` are not.
//
// page/refit.js fits a drawing to another width by moving its x coordinates. So shapes are only
// paths (absolute M and L), circles, rectangles and texts, and what must not stretch is relative.
namespace ablate::svg {

struct Drawing {
  double width = 0;
  double height = 0;
  chart::Range plot;  // the span of x that stretches; names and verdicts stand on either side
  std::string body;

  std::string Element(std::string_view attributes) const;
};

// ` name="text"`. Lines are parted by tabs, which no escaped text holds.
std::string Attribute(std::string_view name, std::string_view text);
std::string Attribute(std::string_view name, std::span<const std::string> lines);
std::string Class(std::string_view names);

std::string Group(std::string_view attributes, std::string_view body);
std::string Translation(double x, double y);  // an attribute
std::string Path(std::string_view steps, std::string_view attributes = "");
std::string Step(char command, double x, double y);
std::string Line(double x1, double y1, double x2, double y2, std::string_view attributes = "");
std::string Circle(double x, double y, double radius, std::string_view attributes = "");
std::string Rect(chart::Range x, chart::Range y, std::string_view attributes);

// `y` is the middle of the letters.
std::string Text(double x, double y, std::string_view attributes, std::string_view text);
// The first form that fits in `room`, or else the last with its middle cut out.
std::string FittedText(double x, double y, std::string_view attributes, const chart::Forms& forms,
                       chart::Range room);
double TextWidth(std::string_view text);  // a generous guess

struct LegendEntry {
  std::string text;
  std::string classes;  // "faint" hides it until the page gives its subject a colour
  bool is_subject = false;
  bool dotted = true;  // or else the text itself has the colour
};
// Goes below all that `drawing` holds.
void AddLegend(std::span<const LegendEntry> entries, Drawing& drawing);

}  // namespace ablate::svg

#endif  // RESULTS_DOCUMENT_CHARTS_SVG_H_
