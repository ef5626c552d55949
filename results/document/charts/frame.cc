#include "results/document/charts/frame.h"

#include <algorithm>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "results/document/charts/short_names.h"
#include "results/document/charts/svg.h"

namespace ablate::svg {
namespace {

using chart::Axis;
using chart::Plot;
using chart::Range;

constexpr double kTickSpacing = 52;
constexpr size_t kMaxOwnTicks = 7;

std::set<double> ValuesOf(const Plot& plot, bool horizontal) {
  std::set<double> values;
  for (const chart::Series& series : plot.series) {
    for (const chart::Point& point : series.points) values.insert(horizontal ? point.x : point.y);
  }
  for (const chart::Dot& dot : plot.dots) values.insert(horizontal ? dot.x : dot.y);
  for (const chart::Rule& rule : plot.rules) {
    if (!horizontal && !rule.vertical) values.insert(rule.value);
  }
  return values;
}

// Intervals from few seeds may be far wider than the curves, so they get as much room again.
std::set<double> ValuesDown(const Plot& plot) {
  std::set<double> values = ValuesOf(plot, false);
  if (values.empty()) return values;
  const Range data = {*values.begin(), *values.rbegin()};
  const double room = (data.high - data.low) / 2;
  const double least = plot.y.logarithmic ? data.low / 2 : data.low - room;
  for (const chart::Series& series : plot.series) {
    for (const chart::Point& point : series.points) {
      if (point.interval && point.interval->low >= least) values.insert(point.interval->low);
      if (point.interval && point.interval->high <= data.high + room)
        values.insert(point.interval->high);
    }
  }
  return values;
}

Scale ScaleOf(const Axis& axis, const std::set<double>& values, Range pixels) {
  const Range range =
      axis.range.value_or(values.empty() ? Range{} : Range{*values.begin(), *values.rbegin()});
  if (axis.reversed) pixels = {pixels.high, pixels.low};
  if (axis.linear_within > 0) return Scale::Compressed(range, axis.linear_within, pixels);
  return axis.logarithmic && range.low > 0 ? Scale::Logarithmic(range, pixels)
                                           : Scale::Linear(range, pixels);
}

// Lines through a few values have their ticks at those.
std::vector<double> TicksAcross(const Plot& plot, const Scale& scale) {
  const std::set<double> values = ValuesOf(plot, true);
  if (!plot.dots.empty() || (plot.x.names.empty() && values.size() > kMaxOwnTicks)) {
    return scale.Ticks(kTickSpacing);
  }
  double spacing = 40;
  for (const auto& [value, name] : plot.x.names)
    spacing = std::clamp(TextWidth(name) + 16, spacing, 2 * kTickSpacing);
  std::vector<double> ticks;
  for (const double value : values) {
    if (ticks.empty() || scale(value) - scale(ticks.back()) >= spacing) ticks.push_back(value);
  }
  return ticks;
}

chart::Forms TitleOf(const Axis& axis) {
  if (axis.remark.empty()) return {axis.name};
  return {absl::StrCat(axis.name, " (", axis.remark, ")"), axis.name};
}

double HeightOf(const Plot& plot, double width) {
  return plot.dots.size() > 20 && width > 600 ? 480 : 290;
}

}  // namespace

Frame::Frame(const Plot& plot, double full_width)
    : width(full_width),
      height(HeightOf(plot, width)),
      across{52, width - 14},
      down{24, height - 44},
      x(ScaleOf(plot.x, ValuesOf(plot, true), across)),
      y(ScaleOf(plot.y, ValuesDown(plot), {down.high, down.low})) {}

std::string Frame::Axes(const Plot& plot) const {
  std::string grid;
  std::string texts;
  const std::vector<double> ticks = TicksAcross(plot, x);
  std::set<std::string> named;
  for (const double tick : ticks) {
    if (!plot.x.names.empty()) named.insert(plot.x.names.at(tick));
  }
  const ShortNames names(named);
  for (const double tick : ticks) {
    absl::StrAppend(&grid, Step('M', x(tick), down.low), Step('L', x(tick), down.high));
    const std::string label = plot.x.names.empty()
                                  ? ValueText(tick)
                                  : names.Within(plot.x.names.at(tick), 2 * kTickSpacing - 8);
    texts += Text(x(tick), down.high + 11, Class("tick middle"), label);
  }
  for (const double tick : y.Ticks(32)) {
    absl::StrAppend(&grid, Step('M', across.low, y(tick)), Step('L', across.high, y(tick)));
    texts += Text(across.low - 5, y(tick), Class("end"), ValueText(tick));
  }
  return Group(Class("muted"),
               absl::StrCat(Path(grid, Class("grid")), texts,
                            FittedText(0, 9, "", TitleOf(plot.y), {0, width}),
                            FittedText((across.low + across.high) / 2, down.high + 29,
                                       Class("middle"), TitleOf(plot.x), across)));
}

}  // namespace ablate::svg
