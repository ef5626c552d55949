// Draws lines, named dots and rules on two axes.

#include <algorithm>
#include <functional>
#include <ranges>
#include <vector>

#include "absl/strings/str_cat.h"
#include "results/document/charts/draw.h"
#include "results/document/charts/frame.h"
#include "results/document/charts/short_names.h"

namespace ablate::svg {
namespace {

using chart::Plot;
using chart::Range;
using chart::Stroke;

constexpr size_t kColours = 10;  // c0 to c9 in palette.css
constexpr size_t kColouredInCrowd = 5;
constexpr double kLabelHeight = 13;
constexpr int kFlagRows = 4;  // as in page/labels.js

// The baseline first. Colours go by name, so that a subject keeps its own from chart to chart.
std::vector<LegendEntry> ColourSubjects(const Plot& plot) {
  std::vector<LegendEntry> entries;
  std::vector<std::string> names;
  for (const chart::Series& series : plot.series) {
    if (series.subject == plot.baseline) {
      entries = {{series.subject, "baseline", true}};
    } else if (std::ranges::count(names, series.subject) == 0) {
      names.push_back(series.subject);
    }
  }
  const bool crowded = names.size() > kColours;
  if (!crowded) std::ranges::sort(names);
  for (size_t i = 0; i < names.size(); ++i) {
    entries.push_back(
        {names[i], crowded && i >= kColouredInCrowd ? "faint" : absl::StrCat("c", i), true});
  }
  if (crowded) entries.push_back({"others", "others"});
  return entries;
}

std::string Polyline(const std::vector<chart::Point>& points, const Frame& frame,
                     double shift = 0) {
  std::string steps;
  for (const chart::Point& point : points) {
    steps += Step(steps.empty() ? 'M' : 'L', frame.x(point.x) + shift, frame.y.Unclamped(point.y));
  }
  return steps;
}

// An end that lies outside the frame has no cap.
std::string ErrorBar(double x, Range interval, const Scale& y) {
  std::string steps = Step('M', x, y(interval.low)) + Step('L', x, y(interval.high));
  for (const double end : {interval.low, interval.high}) {
    if (y.Holds(end)) absl::StrAppend(&steps, Step('M', x, y(end)), "m-3 0h6");
  }
  return steps;
}

// Series with intervals stand a little apart, or those would cover each other.
double ShiftOf(const Plot& plot, const chart::Series& series) {
  if (!series.points.front().interval && !series.points.back().interval) return 0;
  const auto count = static_cast<double>(plot.series.size());
  return (static_cast<double>(&series - plot.series.data()) - (count - 1) / 2) *
         std::min(5.0, 26 / count);
}

// Its values travel with it, for the page's tooltips.
std::string SeriesGroup(const Plot& plot, const chart::Series& series, std::string_view colour,
                        const Frame& frame) {
  const double shift = ShiftOf(plot, series);
  std::vector<std::string> xs;
  std::vector<std::string> ys;
  std::string intervals;
  std::string dots;
  const bool dotted = series.stroke == Stroke::kLineAndDots || series.stroke == Stroke::kDots ||
                      series.points.size() == 1;
  for (const auto& [x, y, interval] : series.points) {
    xs.push_back(plot.x.names.empty() ? ValueText(x) : plot.x.names.at(x));
    ys.push_back(ValueText(y));
    if (dotted) dots += Circle(frame.x(x) + shift, frame.y.Unclamped(y), 2.8);
    if (!interval) continue;
    absl::StrAppend(&ys.back(), " [", ValueText(interval->low), ", ", ValueText(interval->high),
                    "]");
    intervals += ErrorBar(frame.x(x) + shift, *interval, frame.y);
  }
  const std::string_view line = series.stroke == Stroke::kThinLine ? "line thin"
                                : series.stroke == Stroke::kDots   ? "line unseen"
                                                                   : "line";
  return Group(absl::StrCat(Class(absl::StrCat("series ", colour)),
                            Attribute("data-subject", series.subject),
                            series.detail.empty() ? "" : Attribute("data-detail", series.detail),
                            Attribute("data-x", xs), Attribute("data-y", ys)),
               absl::StrCat(Path(intervals, Class("bar")),
                            Path(Polyline(series.points, frame, shift), Class(line)), dots));
}

// The first subjects lie on top, and the inner <svg> cuts off what leaves the frame.
std::string AllSeries(const Plot& plot, const std::vector<LegendEntry>& subjects,
                      const Frame& frame) {
  std::string groups;
  for (const LegendEntry& subject : std::views::reverse(subjects)) {
    for (const chart::Series& series : plot.series) {
      if (!subject.is_subject || series.subject != subject.text || series.points.empty()) continue;
      groups += SeriesGroup(plot, series, subject.classes, frame);
    }
  }
  return absl::StrCat("<svg class=\"lines\" y=\"", frame.down.low, "\" height=\"",
                      frame.down.high - frame.down.low, "\"", Attribute("data-x-name", plot.x.name),
                      Attribute("data-y-name", plot.y.name), ">",
                      Group(Translation(0, -frame.down.low), groups), "</svg>\n");
}

// Puts names beside their points, where they cover nothing else.
class Labeller {
 public:
  explicit Labeller(const Frame& frame) : frame_(frame) {}

  void Reserve(double x, double y) { taken_.push_back({{x - 3, x + 3}, {y - 3, y + 3}}); }

  // One that finds no room is hidden; the page may yet find it some.
  std::string Label(const std::string& text, double x, double y, std::string_view classes) {
    const double width = TextWidth(text);
    const std::string attributes = Class(absl::StrCat("label ", classes));
    for (const auto& [dx, dy] :
         {std::pair(8.0, 0.0), {-8 - width, 0}, {-width / 2, -12}, {-width / 2, 12}}) {
      if (Take(x + dx, y + dy, width))
        return Text(x, y, absl::StrCat(attributes, " dx=\"", dx, "\" dy=\"", dy, "\""), text);
    }
    return Text(x, y, attributes + R"( display="none")", text);
  }

  // A vertical line that hangs from a dot beside its label. Where labels would meet, the later
  // one goes a row down, so none seems to belong to its neighbour.
  std::string Flag(const std::string& text, double x) {
    const double width = TextWidth(text);
    const double top = frame_.down.low + 8;
    const auto drawn = [&](double dy, const std::string& place) {
      return absl::StrCat(Line(x, top + dy, x, frame_.down.high, Class("dashed")),
                          Circle(x, top + dy, 3, Attribute("data-tip", text)),
                          Text(x, top, Class("label halo") + place, text));
    };
    for (const double dx : {7.0, -7 - width}) {
      for (int row = 0; row < kFlagRows; ++row) {
        const double dy = row * (kLabelHeight + 1);
        if (Take(std::min(x + dx, x - 3), top + dy, width + 10))
          return drawn(dy, absl::StrCat(" dx=\"", dx, "\" dy=\"", dy, "\""));
      }
    }
    return drawn(0, R"( display="none")");
  }

 private:
  struct Box {
    Range x, y;

    bool Overlaps(const Box& other) const {
      return x.low < other.x.high && other.x.low < x.high && y.low < other.y.high &&
             other.y.low < y.high;
    }
  };

  bool Take(double left, double middle, double width) {
    const Box box = {{left, left + width}, {middle - kLabelHeight / 2, middle + kLabelHeight / 2}};
    if (box.x.low < frame_.across.low || box.x.high > frame_.width ||
        std::ranges::any_of(taken_, std::bind_front(&Box::Overlaps, box)))
      return false;
    taken_.push_back(box);
    return true;
  }

  const Frame& frame_;
  std::vector<Box> taken_;
};

std::string RuleGroup(const chart::Rule& rule, const Frame& frame, Labeller& labeller) {
  if (!rule.vertical) {
    const double y = frame.y(rule.value);
    return Group(Class(ToneClass(rule.tone)),
                 Line(frame.across.low, y, frame.across.high, y, Class("dashed")) +
                     labeller.Label(ShortNames({rule.label}).Within(rule.label, 220),
                                    frame.across.low, y - 8, "halo"));
  }
  if (!frame.x.Holds(rule.value)) return "";
  const std::string span = rule.span ? Rect({frame.x(rule.span->low), frame.x(rule.span->high)},
                                            frame.down, Class("band"))
                                     : "";
  return Group(
      Class(absl::StrCat("flag ", ToneClass(rule.tone))),
      span + labeller.Flag(ShortNames({rule.label}).Within(rule.label, 300), frame.x(rule.value)));
}

// The baseline is a ring on crosshairs, on top of the rest, and its name always shows.
std::string AllDots(const Plot& plot, const Frame& frame, Labeller& labeller) {
  const ShortNames names(plot.dots, &chart::Dot::subject);
  std::string dots;
  std::string baseline;
  for (const chart::Dot& dot : plot.dots) {
    if (dot.subject != plot.baseline) continue;
    const double x = frame.x(dot.x);
    const double y = frame.y(dot.y);
    baseline =
        Group(Class("dot baseline") + Attribute("data-subject", dot.subject),
              absl::StrCat(Line(frame.across.low, y, frame.across.high, y, Class("dashed")),
                           Line(x, frame.down.low, x, frame.down.high, Class("dashed")),
                           Circle(x, y, 6.5, Class("ring") + Attribute("data-tip", dot.tip)),
                           labeller.Label(names.Within(dot.subject, 220), x, y, "halo strong")));
  }
  for (const chart::Dot& dot : plot.dots) labeller.Reserve(frame.x(dot.x), frame.y(dot.y));
  for (const chart::Dot& dot : plot.dots) {
    if (dot.subject == plot.baseline) continue;
    const double x = frame.x(dot.x);
    const double y = frame.y(dot.y);
    dots += Group(
        Class(absl::StrCat("dot ", ToneClass(dot.tone))) + Attribute("data-subject", dot.subject),
        Circle(x, y, 4, Attribute("data-tip", dot.tip)) +
            labeller.Label(names.Within(dot.subject, 220), x, y, "halo"));
  }
  return dots + baseline;
}

}  // namespace

Drawing Draw(const Plot& plot, double width) {
  const Frame frame(plot, width);
  Drawing drawing = {width, frame.height, frame.across,
                     frame.Axes(plot) + Path(Polyline(plot.guide, frame), Class("guide muted"))};
  std::vector<LegendEntry> legend = ColourSubjects(plot);
  if (!plot.series.empty()) drawing.body += AllSeries(plot, legend, frame);
  Labeller labeller(frame);
  for (const chart::Rule& rule : plot.rules) drawing.body += RuleGroup(rule, frame, labeller);
  drawing.body += AllDots(plot, frame, labeller);
  if (legend.size() == 1) legend.clear();
  for (const auto& [text, tone] : plot.key) legend.push_back({text, std::string(ToneClass(tone))});
  AddLegend(legend, drawing);
  return drawing;
}

}  // namespace ablate::svg
