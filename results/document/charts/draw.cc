#include "results/document/charts/draw.h"

#include <algorithm>
#include <variant>

#include "absl/strings/str_cat.h"
#include "base/embedded.h"
#include "results/document/charts/short_names.h"

namespace ablate::svg {
namespace {

constexpr double kFileWidth = 880;
constexpr double kPadding = 12;
constexpr double kTitleHeight = 22;

// How many such charts stand side by side.
size_t ColumnsOf(const Chart& chart) {
  if (std::holds_alternative<chart::Heatmap>(chart.content)) return 4;
  return IsWide(chart) ? 1 : 2;
}

Drawing DrawInColumn(const Chart& chart, size_t columns) {
  const double width = kFileWidth / static_cast<double>(columns) - 2 * kPadding;
  return std::visit([width](const auto& content) { return Draw(content, width); }, chart.content);
}

}  // namespace

bool IsWide(const Chart& chart) {
  if (const auto* plot = std::get_if<chart::Plot>(&chart.content)) {
    return plot->dots.size() > 20 || !plot->x.names.empty();
  }
  return !std::holds_alternative<chart::Heatmap>(chart.content);
}

std::string_view ChartStyle() {
  return FindEmbeddedFile("results/document/charts/palette.css")->content;
}

std::string_view DarkChartStyle() {
  return FindEmbeddedFile("results/document/charts/palette_dark.css")->content;
}

std::string ChartElement(const Chart& chart) {
  return DrawInColumn(chart, ColumnsOf(chart))
      .Element(R"( role="img")" + Attribute("aria-label", chart.title));
}

std::string ChartFile(std::span<const Chart> charts) {
  const size_t most = charts.empty() ? 1 : ColumnsOf(charts.front());
  const size_t columns = most == 2 && charts.size() == 1 ? 1 : most;
  const ShortNames titles(charts, &Chart::title);
  std::string panels;
  double top = kPadding;
  double bottom = kPadding;
  for (size_t i = 0; i < charts.size(); ++i) {
    if (i % columns == 0) top = bottom;
    const Drawing drawing = DrawInColumn(charts[i], columns);
    const double left =
        kFileWidth * static_cast<double>(i % columns) / static_cast<double>(columns);
    panels +=
        Group(Translation(left + kPadding, top),
              Text(0, 8, Class("strong"), titles.Within(charts[i].title, 0.88 * drawing.width)) +
                  drawing.Element(absl::StrCat(" y=\"", kTitleHeight, "\"")));
    bottom = std::max(bottom, top + kTitleHeight + drawing.height + kPadding);
  }
  const Drawing file = {
      .width = kFileWidth,
      .height = bottom,
      .body = absl::StrCat("<style>\n", ChartStyle(), DarkChartStyle(), "</style>\n",
                           Rect({0, kFileWidth}, {0, bottom}, Class("paper")), "\n", panels)};
  return file.Element(R"( xmlns="http://www.w3.org/2000/svg")");
}

}  // namespace ablate::svg
