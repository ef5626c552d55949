#ifndef RESULTS_DOCUMENT_CHARTS_CHART_H_
#define RESULTS_DOCUMENT_CHARTS_CHART_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "results/document/tone.h"

// The one description of each chart. draw.h turns it into SVG, for the page and for files alike.
// A `subject` is a name by which the page filters; see Subject in document.h.
namespace ablate::chart {

using Tip = std::vector<std::string>;    // the lines of a tooltip
using Forms = std::vector<std::string>;  // of one text, longest first; the first that fits is shown

struct Range {
  double low = 0;
  double high = 0;
};

struct Axis {
  std::string name;    // of the quantity, as tooltips give it
  std::string remark;  // follows the name on the axis
  bool logarithmic = false;
  bool reversed = false;
  std::optional<Range> range;  // by default, that of the data
  double linear_within = 0;    // if set, the scale is logarithmic beyond this distance from zero
  std::map<double, std::string> names;  // if any, one for each value of a point
};

struct Point {
  double x = 0;
  double y = 0;
  std::optional<Range> interval;  // of y
};

enum class Stroke : uint8_t { kLine, kThinLine, kLineAndDots, kDots };

// Series of one subject share a colour.
struct Series {
  std::string subject;
  std::string detail;  // "seed 2"
  Stroke stroke = Stroke::kLine;
  std::vector<Point> points;
};

// A point with a name. Where names compete for room, earlier ones win.
struct Dot {
  std::string subject;
  double x = 0;
  double y = 0;
  Tone tone = Tone::kNeutral;
  Tip tip;
};

// A dashed line across the plot. A vertical one may stand in a shaded span.
struct Rule {
  bool vertical = false;
  double value = 0;
  std::string label;
  Tone tone = Tone::kMuted;
  std::optional<Range> span;
};

struct KeyEntry {
  std::string text;
  Tone tone = Tone::kPlain;
};

// Marks on two axes.
struct Plot {
  Axis x;
  Axis y;
  std::string baseline;        // the subject that stands out
  std::vector<Series> series;  // in a crowd, only the first subjects get a colour
  std::vector<Dot> dots;
  std::vector<Rule> rules;
  std::vector<Point> guide;  // a grey line beneath the rest
  std::vector<KeyEntry> key;
};

// Estimates with their intervals, one under another.
struct Forest {
  struct Row {
    std::string subject;
    Tone tone = Tone::kPlain;
    std::optional<double> value;
    std::optional<Range> interval;
    std::vector<double> samples;
    Forms text;
    Tip tip;
  };

  std::string axis;
  double margin = 0;  // shaded on both sides of zero
  std::vector<Row> rows;
};

// Subjects against columns, with a tinted cell for each pair.
struct Grid {
  struct Cell {
    Forms text;
    Tone tone = Tone::kPlain;
    double strength = 0;  // of the tint, up to 1
    Tip tip;
    std::string scope;  // of the subject whose details it opens
  };
  struct Row {
    std::string subject;
    std::vector<Cell> cells;
  };
  struct Column {
    std::string title;
    std::string subtitle;
  };

  std::vector<Column> columns;
  std::vector<Row> rows;
  std::vector<KeyEntry> key;
};

struct Heatmap {
  std::string x;
  std::string y;
  int64_t columns = 1;
  std::vector<float> values;  // row after row
};

}  // namespace ablate::chart

namespace ablate {

struct Chart {
  std::string title;
  std::string caption;  // on the page only
  std::string kind;     // a section's charts of one kind share a file, whose name starts with it
  std::variant<chart::Plot, chart::Forest, chart::Grid, chart::Heatmap> content;
  std::string subject;  // if all of it is about one
};

}  // namespace ablate

#endif  // RESULTS_DOCUMENT_CHARTS_CHART_H_
